#pragma once

#include "sim/analysis/explain/explanation.hpp"
#include "sim/analysis/fidelity.hpp"
#include "sim/analysis/findings.hpp"
#include "sim/engine/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "sim/hardware/heaps/figures.hpp"
#include "traces/model/loaded_trace.hpp"
#include "traces/model/recorded_retries.hpp"
#include "traces/model/summary.hpp"

namespace allocsim {

/// A trace as reports speak of it.
struct PreparedTrace {
    explicit PreparedTrace(LoadedTrace read)
        : loaded(std::move(read)), summary(summarize(loaded.trace)), retries(find_recorded_retries(loaded.trace)) {}

    /// A snapshot that was taken without recording what led to it.
    [[nodiscard]] bool lacks_history() const { return loaded.trace.header.start && summary.count(Op::Alloc) == 0; }
    /// Why a run that starts cold may show too little memory; empty if there is no reason.
    [[nodiscard]] std::string what_if_caveat() const;

    LoadedTrace loaded;
    /// Of the trace as it was read, before any retire lag.
    TraceSummary summary;
    RecordedRetries retries;
    Growth growth{};
};

/// A shorter trace is analysed on the engine's thread, even with a core to spare.
inline constexpr std::size_t kEventsWorthAThread = 50'000;

struct ReplayOptions {
    ModelDeviceOptions device{};
    EngineOptions engine{};
    bool verifies = true;
    /// Adopt the start state, and play back the recorded driver. The device's capacity and order then do not apply.
    bool is_exact = false;
    bool explains = false;
    /// With `explains`: the positions of further events after which to explain the heap, rising.
    std::vector<std::size_t> moments{};
    /// Runs on this instead of the model, unless `is_exact`.
    Driver* driver = nullptr;
    /// With a driver: fill and check every block.
    bool touches = false;
    /// A core is free, so a long run on the model may be analysed while it goes on.
    bool has_spare_core = false;
};

/// What a run on a real heap adds to its report.
struct RealReport {
    HardwareFigures figures;
    std::optional<TouchResult> touch;
    /// The same run on the model. Empty for a strategy that has none.
    std::optional<Metrics> predicted;
};

/// The result of one strategy on one trace.
struct Report {
    StrategyChoice strategy;
    StrategyTraits traits;
    Bytes capacity;
    Metrics metrics;
    /// Empty for an unverified run.
    std::optional<Verdict> verdict;
    /// Of an exact replay.
    std::optional<Fidelity> fidelity{};
    Explanation explanation{};
    std::optional<RealReport> real{};

    /// Of every kind, with those to a driver's pool.
    [[nodiscard]] std::uint64_t driver_calls() const;
    [[nodiscard]] std::uint64_t violation_count() const { return verdict ? verdict->count : 0; }
    [[nodiscard]] std::uint64_t corrupted_blocks() const {
        return real && real->touch ? real->touch->corrupted_blocks : 0;
    }
    [[nodiscard]] bool has_finding() const {
        return metrics.failed_requests() + violation_count() + corrupted_blocks() > 0;
    }
};

/// Runs and analyses one strategy. Further observers see the run too.
Report replay(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
              std::vector<RunObserver*> observers = {});

inline bool can_replay_exactly(const Trace& trace, const StrategyChoice& strategy) {
    return trace.header.start && strategy.info().can_adopt;
}

/// The variant of the recorded strategy under which an exact replay follows the recording best.
StrategyChoice fit_to_recording(const Trace& trace, const StrategyChoice& recorded);

} // namespace allocsim
