#pragma once

#include "sim/engine/engine.hpp"
#include "sim/studies/audit/stopwatch.hpp"
#include "sim/studies/shared/audit.hpp"

namespace allocsim {

struct TimedCall {
    StrategyCall kind{};
    /// The position of the event that led to it.
    std::size_t event = 0;
    Nanos time;
    /// How many the strategy has after it.
    std::size_t blocks = 0;
};

/// Times each call of a run's strategy, without what the device and the engine do for it meanwhile.
class CallMeter final : public Interposer {
public:
    /// `on_call` may throw, to end the run.
    CallMeter(NanoClock clock, std::function<void(const TimedCall&)> on_call)
        : watch_(clock), on_call_(std::move(on_call)) {}

    std::unique_ptr<Strategy> create(const StrategyChoice& strategy, Device& device, Queues& queues,
                                     const Moment& now) override;

    [[nodiscard]] Nanos clock_overhead() const { return watch_.overhead(); }
    /// What the strategy held when the run ended, where that can be known.
    [[nodiscard]] std::optional<Bytes> host_memory() const { return host_memory_; }

private:
    class UntimedDevice;
    class Metered;

    Stopwatch watch_;
    std::function<void(const TimedCall&)> on_call_;
    std::optional<Bytes> host_memory_;
};

} // namespace allocsim
