#pragma once

#include "sim/analysis/fidelity.hpp"
#include "sim/analysis/findings.hpp"
#include "sim/analysis/history/thinning.hpp"
#include "sim/engine/devices/model_device.hpp"
#include "sim/engine/engine.hpp"
#include "sim/hardware/heaps/figures.hpp"
#include "sim/studies/shared/audit.hpp"
#include "sim/studies/shared/prepared_trace.hpp"
#include "sim/studies/shared/recorded_variant.hpp"

#include <atomic>
#include <memory>

namespace allocsim {

/// How a run relates to its recording.
enum class Course : std::uint8_t {
    /// From an empty heap, on the model device.
    Cold,
    /// From the recorded start state, with the recorded driver's addresses and refusals.
    Exact,
    /// With that start state and those addresses, but on a device of the given capacity.
    Warm,
};

struct ReplayOptions {
    ModelDeviceOptions device{};
    EngineOptions engine{};
    bool verifies = true;
    Course course = Course::Cold;
    /// Whether a prediction may be several runs. It is one if the user has chosen the order of addresses.
    bool spreads = true;
    /// The whole size of the GPU that the trace was recorded on, if the user has said.
    std::optional<Bytes> recorded_gpu{};
    bool explains = false;
    /// With `explains` or a picture: the trace's, which gives categories, savings and stacks.
    std::shared_ptr<const Program> program{};
    /// With `explains`: the positions of further events after which to explain the heap, rising.
    std::vector<std::size_t> moments{};
    /// Runs on this instead of the model, if the course is cold.
    Driver* driver = nullptr;
    /// With a driver: fill and check every block.
    bool touches = false;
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

/// The peak footprints of the runs of one prediction.
struct Spread {
    std::size_t runs = 0;
    std::size_t failed_runs = 0;
    Bytes low{kMaxUint64};
    Bytes high{};

    bool operator==(const Spread&) const = default;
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
    Course course = Course::Cold;
    /// Of a prediction of several runs, of which this is one.
    std::optional<Spread> spread{};
    /// This run serves every request, but the recorded program died under the same settings, with as much memory or
    /// more.
    bool is_overruled = false;
    /// What the run was made on, so that it can be made again.
    ModelDeviceOptions device{};
    Audit audit{};

    [[nodiscard]] Bytes lowest_footprint() const { return spread ? spread->low : metrics.peak_footprint; }
    [[nodiscard]] Bytes highest_footprint() const { return spread ? spread->high : metrics.peak_footprint; }
    /// Whether the program would get all that it needs.
    [[nodiscard]] bool serves() const { return metrics.unmet_requests() == 0 && !is_overruled; }

    /// Of every kind, with those to a driver's pool.
    [[nodiscard]] std::uint64_t driver_calls() const;
    [[nodiscard]] std::uint64_t violation_count() const { return verdict ? verdict->count : 0; }
    [[nodiscard]] std::uint64_t corrupted_blocks() const {
        return real && real->touch ? real->touch->corrupted_blocks : 0;
    }
    /// What the strategy did wrong, whatever it was asked.
    [[nodiscard]] std::uint64_t faults() const { return violation_count() + corrupted_blocks() + (audit.leak ? 1 : 0); }
    [[nodiscard]] bool has_finding() const {
        return !serves() || (fidelity && metrics.oom > 0) || faults() > 0 || audit.has_mismatch();
    }
};

inline Tick peak_tick(const Metrics& metrics) {
    return metrics.peaks_in_start ? Tick::Start : tick_after(metrics.peak_event);
}

inline Tick failure_tick(const Oom& oom) { return oom.is_in_start ? Tick::Start : tick_after(oom.event); }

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

/// Only runs it, on the model or the recorded driver.
void run_on_model(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
                  std::span<RunObserver* const> observers);

} // namespace allocsim
