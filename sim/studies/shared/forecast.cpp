#include "sim/studies/shared/forecast.hpp"

#include "sim/analysis/oom_cause.hpp"
#include "sim/engine/devices/capacity.hpp"
#include "sim/engine/parallel.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kMostScatteredRuns = 16;
/// The events that the scattered runs of one prediction may take. Even the longest trace gets one.
constexpr std::size_t kScatteredEvents = 4'000'000;
/// The recording's own run comes second, since it fails soonest and says most.
constexpr std::size_t kOwnRun = 1;

bool is_own_allocator(const PreparedTrace& prepared, const StrategyChoice& strategy) {
    return prepared.own && &prepared.own->info() == &strategy.info();
}

bool agree_on(const StrategyChoice& a, const StrategyChoice& b, std::span<const std::string_view> keys) {
    return std::ranges::all_of(keys,
                               [&](std::string_view key) { return a.settings().text(key) == b.settings().text(key); });
}

/// Other settings count as the recorded ones if they would have made this very recording, from its empty heap.
bool acts_as_recorded(const PreparedTrace& prepared, const StrategyChoice& own, const StrategyChoice& strategy) {
    const std::optional<StartState>& start = prepared.trace().header.start;
    return strategy.spelled_out() == own.spelled_out() ||
           (start && start->segments.empty() && own.info().can_adopt &&
            agree_on(own, strategy, own.info().capacity_keys) && follows_recording(prepared.trace(), strategy));
}

/// The recorded capacity was too little. If the driver had room all the same, or the file does not show the capacity,
/// the program had less than it held and then asked for.
Bytes least_after_death(const PreparedTrace& prepared, const StrategyChoice& own) {
    const TraceHeader& header = prepared.trace().header;
    const std::optional<Bytes> request = prepared.summary.fatal_request;
    const std::optional<Bytes> held = prepared.recorded.reserved_at_failure;
    if (!request) {
        return 0_B;
    }
    const Bytes wanted = held ? saturating_add(saturating_sub(*held, header.baseline), own.growth_for(*request)) : 0_B;
    if (!header.capacity) {
        return wanted;
    }
    const bool had_room =
        held && *header.capacity >= saturating_add(wanted, kDriversReserve) && !own.ceiling(*header.capacity);
    return had_room ? wanted : saturating_add(*header.capacity, 1_B);
}

/// An allocator that sizes its segments by the capacity would have had others under one that does not hold them.
bool keeps_start_state(const Trace& trace, const StrategyChoice& strategy, Bytes capacity) {
    const auto preallocates = strategy.info().preallocates;
    return preallocates == nullptr ||
           (!preallocates(strategy.settings()) && trace.header.start && trace.header.start->reserved() <= capacity);
}

/// More than that was live before the recording began, so no allocator could have served the program.
bool was_exceeded_earlier(const TraceHeader& header, Bytes capacity) {
    return saturating_add(capacity, header.baseline) < header.facts.earlier_peak;
}

/// What is left of a capacity once the margin of a predicted trace is kept free.
Bytes within_margin(const TraceHeader& header, Bytes capacity) {
    if (!header.margin_percent || capacity == kUnknownCapacity) {
        return capacity;
    }
    return Bytes{saturate(Uint128{raw(capacity)} * 100 / (Uint128{*header.margin_percent} + 100))};
}

} // namespace

StrategyChoice on_recorded_platform(const PreparedTrace& prepared, const StrategyChoice& strategy) {
    if (!prepared.own || !is_own_allocator(prepared, strategy) || prepared.own->advice() == nullptr) {
        return strategy;
    }
    const StrategyInfo& info = strategy.info();
    const bool keeps_hidden_size = agree_on(*prepared.own, strategy, info.capacity_keys);
    StrategyChoice result = strategy;
    for (const std::string_view item : spec_items(prepared.own->as_written())) {
        const std::string_view key = spec_key(item);
        if ((std::ranges::count(info.release_keys, key) > 0 || (key == info.hidden_size.key && keeps_hidden_size)) &&
            !strategy.names(key)) {
            result = result.with(item);
        }
    }
    return result;
}

Forecast::Forecast(const PreparedTrace& prepared, StrategyChoice strategy, ReplayOptions options, std::size_t jobs)
    : prepared_(&prepared), strategy_(std::move(strategy)), options_(std::move(options)), jobs_(jobs) {
    if (!options_.spreads || options_.driver != nullptr || !prepared.own || !is_own_allocator(prepared, strategy_)) {
        return;
    }
    const Trace& trace = prepared.trace();
    if (strategy_.info().breaks_ties_by_address && !trace.header.allocator.empty()) {
        scattered_runs_ = std::clamp<std::size_t>(kScatteredEvents / (trace.events.size() + 1), 1, kMostScatteredRuns);
        if (const std::string_view item =
                strategy_.advice() != nullptr ? strategy_.advice()->other_release(strategy_) : "";
            !item.empty()) {
            other_release_ = strategy_.with(item);
        }
    }
    if (acts_as_recorded(prepared, *prepared.own, strategy_)) {
        has_own_run_ = can_replay_exactly(trace, strategy_);
        least_capacity_ = least_after_death(prepared, *prepared.own);
    }
}

ReplayOptions Forecast::run_at(Bytes capacity, std::size_t run) const {
    ReplayOptions options = options_;
    options.device.capacity = within_margin(prepared_->trace().header, capacity);
    if (has_own_run_ && run == kOwnRun) {
        if (capacity == usable_capacity(prepared_->trace().header, std::nullopt)) {
            options.course = Course::Exact;
        } else if (keeps_start_state(prepared_->trace(), strategy_, capacity)) {
            options.course = Course::Warm;
        }
    } else {
        options.device.scatter = has_own_run_ && run > kOwnRun ? run - 1 : run;
    }
    return options;
}

const StrategyChoice& Forecast::strategy_for(const ReplayOptions& run) const {
    return other_release_ && run.device.scatter % 2 == 1 ? *other_release_ : strategy_;
}

bool Forecast::is_recorded_at(Bytes capacity) const {
    return has_own_run_ && capacity == prepared_->trace().header.capacity;
}

Measurement Forecast::attempt(Bytes capacity, Runs runs) const {
    if (was_exceeded_earlier(prepared_->trace().header, capacity)) {
        return {Ending::Failed};
    }
    if (runs == Runs::Every && (capacity < least_capacity_ || is_recorded_at(capacity))) {
        return {prepared_->summary.fatal_request ? Ending::Failed : Ending::Served};
    }
    Measurement result;
    std::size_t events = 0;
    for (std::size_t run = 0; run < run_count(); ++run) {
        ReplayOptions options = run_at(capacity, run);
        options.verifies = false;
        result = measure(prepared_->trace(), strategy_for(options), options);
        events += result.events + kRunOverhead;
        if ((result.ending == Ending::Served) == (runs == Runs::Any)) {
            break;
        }
    }
    result.events = events;
    return result;
}

Forecast::ChosenRun Forecast::choose_run(Bytes capacity) const {
    std::vector<ReplayOptions> runs;
    runs.reserve(run_count());
    for (std::size_t run = 0; run < run_count(); ++run) {
        runs.push_back(run_at(capacity, run));
    }
    if (runs.size() == 1) {
        return {runs.front()};
    }
    std::vector<Measurement> results(runs.size());
    const auto take = [&](std::size_t run) {
        results[run] = measure(prepared_->trace(), strategy_for(runs[run]), runs[run], {}, AtFailure::GoOn);
    };
    parallel_for(runs.size(), jobs_, take);
    const auto has_failed = [](const Measurement& result) { return result.ending != Ending::Served; };
    if (has_own_run_ && capacity < least_capacity_ && std::ranges::none_of(results, has_failed)) {
        runs[kOwnRun].course = Course::Exact;
        take(kOwnRun);
    }
    Spread spread{runs.size(), static_cast<std::size_t>(std::ranges::count_if(results, has_failed))};
    for (const Measurement& result : results) {
        spread.low = std::min(spread.low, result.expense.footprint);
        spread.high = std::max(spread.high, result.expense.footprint);
    }
    // Even where the model cannot follow the recording, its peak is one that these settings gave.
    const Bytes real =
        saturating_sub(prepared_->recorded.peak_reserved.value_or(0_B), prepared_->trace().header.baseline);
    if (prepared_->recorded.peak_reserved && has_own_run_ && runs[kOwnRun].course == Course::Exact) {
        spread.low = std::min(spread.low, real);
        spread.high = std::max(spread.high, real);
    }
    const auto failed = static_cast<std::size_t>(std::ranges::find_if(results, has_failed) - results.begin());
    if (failed == results.size()) {
        return {runs.front(), spread};
    }
    if (is_recorded_at(capacity) && !has_failed(results[kOwnRun])) {
        return {runs[kOwnRun], Spread{1, 0, real, real}};
    }
    return {runs[failed], spread};
}

Spread Forecast::spread(Bytes capacity) const {
    const ChosenRun chosen = choose_run(capacity);
    if (chosen.spread) {
        return *chosen.spread;
    }
    const Measurement only = measure(prepared_->trace(), strategy_, chosen.options, {}, AtFailure::GoOn);
    return {1, only.ending == Ending::Served ? 0U : 1U, only.expense.footprint, only.expense.footprint};
}

Report Forecast::report(Bytes capacity, std::vector<RunObserver*> observers) const {
    const ChosenRun chosen = choose_run(capacity);
    Report report = replay(prepared_->trace(), strategy_for(chosen.options), chosen.options, std::move(observers));
    report.fidelity.reset();
    report.spread = chosen.spread;
    report.is_overruled = report.metrics.unmet_requests() == 0 &&
                          (capacity < least_capacity_ || was_exceeded_earlier(prepared_->trace().header, capacity));
    return report;
}

Metrics Forecast::first_failure(Bytes capacity) const {
    const ReplayOptions run = choose_run(capacity).options;
    return replay_to_failure(prepared_->trace(), strategy_for(run), run).metrics;
}

JointAttempt attempt_all(std::span<const Forecast> forecasts, Bytes device_size, Runs runs) {
    JointAttempt joint;
    std::size_t events = 0;
    for (std::size_t index = 0; index < forecasts.size() && joint.ending == Ending::Served; ++index) {
        const Bytes baseline = forecasts[index].prepared().trace().header.baseline;
        joint = {device_size < baseline ? Measurement{Ending::Failed}
                                        : forecasts[index].attempt(device_size - baseline, runs),
                 index};
        events += joint.events;
    }
    joint.events = events;
    return joint;
}

} // namespace allocsim
