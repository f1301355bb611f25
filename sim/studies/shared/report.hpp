#pragma once

#include "sim/analysis/fidelity.hpp"
#include "sim/analysis/findings.hpp"
#include "sim/analysis/history/thinning.hpp"
#include "sim/engine/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "sim/hardware/heaps/figures.hpp"
#include "sim/studies/shared/prepared_trace.hpp"

#include <atomic>
#include <memory>

namespace allocsim {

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
    /// Also keep a picture of the run, for a page.
    std::optional<PageBudget> picture{};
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
    /// Null unless the options asked for it.
    std::shared_ptr<const RunPicture> picture{};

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

inline Tick peak_tick(const Metrics& metrics) {
    return metrics.peaks_in_start ? Tick::Start : tick_after(metrics.peak_event);
}

inline Tick failure_tick(const FirstOom& oom) { return oom.is_in_start ? Tick::Start : tick_after(oom.event); }

/// The ticks of the moments that a report explains, the most telling first.
std::vector<Tick> explained_ticks(const Report& report);

/// Reports the progress of any number of runs, on any threads, as one.
class RunProgress final : public RunObserver {
public:
    RunProgress(Progress progress, std::uint64_t total_events) : progress_(std::move(progress)), total_(total_events) {}

    Flow take(const RunChunk& chunk) override {
        if (progress_) {
            progress_(done_ += chunk.end_event - chunk.first_event, total_);
        }
        return Flow::Continue;
    }

private:
    Progress progress_;
    std::uint64_t total_;
    std::atomic<std::uint64_t> done_ = 0;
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
