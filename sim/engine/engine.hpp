#pragma once

#include "sim/engine/run.hpp"
#include "strategies/models/registry.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

class PlaybackDevice;
class QueueWork;

enum class Reuse : std::uint8_t {
    /// A free is held back until the strategy understands all that is left of its frontier.
    Safe,
    /// Nothing is held back.
    Immediate,
};

/// Makes a run's strategy, so that it can put something around it.
class Interposer {
public:
    virtual ~Interposer() = default;

    /// `now` follows the run, and lasts as long as the strategy.
    virtual std::unique_ptr<Strategy> create(const StrategyChoice& strategy, Device& device, Queues& queues,
                                             const Moment& now) = 0;
};

struct EngineOptions {
    Reuse reuse = Reuse::Safe;
    /// Whether a request that lacks memory waits for busy bytes.
    bool stalls = true;
    Costs costs{};
    Interposer* interposer = nullptr;
};

/// Replays the trace against a new instance of the strategy, until the trace ends or an observer stops it.
/// A real device brings its `work`.
void run_engine(const Trace& trace, const StrategyChoice& strategy, Device& device, const EngineOptions& options,
                std::span<RunObserver* const> observers, QueueWork* work = nullptr);

/// The same, but the strategy, which must be able to, adopts the trace's start state instead of being asked for its
/// blocks.
void run_as_recorded(const Trace& trace, const StrategyChoice& strategy, PlaybackDevice& device,
                     const EngineOptions& options, std::span<RunObserver* const> observers);

} // namespace allocsim
