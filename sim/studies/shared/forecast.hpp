#pragma once

#include "sim/studies/shared/measurement.hpp"

namespace allocsim {

/// The strategy on the recording's release and platform, where it is the recorded allocator and does not name its own.
StrategyChoice on_recorded_platform(const PreparedTrace& prepared, const StrategyChoice& strategy);

/// What starting a run is charged, in events.
inline constexpr std::size_t kRunOverhead = 2000;

/// Of the runs at some capacity, those that must serve every request.
enum class Runs : bool { Every, Any };

/// What a strategy would do with a trace, as far as the recording lets anyone say. Every prediction is made here.
///
/// A real driver's addresses follow the host's other mappings, so an allocator that looks at them gets several runs:
/// the usual one, the recording's own where the settings are unchanged, and seeded ones with scattered segments.
class Forecast {
public:
    /// The trace must be ready for predictions, and outlive this.
    Forecast(const PreparedTrace& prepared, StrategyChoice strategy, ReplayOptions options, std::size_t jobs = 1);

    [[nodiscard]] const PreparedTrace& prepared() const { return *prepared_; }
    [[nodiscard]] const StrategyChoice& strategy() const { return strategy_; }
    [[nodiscard]] std::size_t run_count() const { return 1 + (has_own_run_ ? 1 : 0) + scattered_runs_; }
    /// With less than this, the recording shows that the program dies.
    [[nodiscard]] Bytes least_capacity() const { return least_capacity_; }

    // Capacities are what the strategy has, after the trace's baseline.

    /// Stops at the first run that settles it. `events` counts those of all runs, with their overhead.
    [[nodiscard]] Measurement attempt(Bytes capacity, Runs runs = Runs::Every) const;
    [[nodiscard]] Spread spread(Bytes capacity) const;
    /// Of the usual run, unless that serves every request and another does not. Only it is observed.
    [[nodiscard]] Report report(Bytes capacity, std::vector<RunObserver*> observers = {}) const;
    /// The metrics of that run, up to its first failure.
    [[nodiscard]] Metrics first_failure(Bytes capacity) const;

private:
    struct ChosenRun {
        ReplayOptions options;
        std::optional<Spread> spread{};
    };

    [[nodiscard]] ReplayOptions run_at(Bytes capacity, std::size_t run) const;
    [[nodiscard]] const StrategyChoice& strategy_for(const ReplayOptions& run) const;
    /// Whether the recording has these settings and this capacity, and so is the answer.
    [[nodiscard]] bool is_recorded_at(Bytes capacity) const;
    [[nodiscard]] ChosenRun choose_run(Bytes capacity) const;

    const PreparedTrace* prepared_;
    StrategyChoice strategy_;
    /// Half of the scattered runs have this, where the user's release may place blocks otherwise.
    std::optional<StrategyChoice> other_release_;
    ReplayOptions options_;
    std::size_t jobs_;
    std::size_t scattered_runs_ = 0;
    bool has_own_run_ = false;
    Bytes least_capacity_;
};

/// An attempt of several forecasts, on a device of one whole size each.
struct JointAttempt : Measurement {
    /// The first that did not serve.
    std::size_t failing = 0;
};

JointAttempt attempt_all(std::span<const Forecast> forecasts, Bytes device_size, Runs runs = Runs::Every);

} // namespace allocsim
