#include "sim/studies/shared/report.hpp"

#include "sim/analysis/explain/heap.hpp"
#include "sim/analysis/history/history_recorder.hpp"
#include "sim/analysis/run_analysis.hpp"
#include "sim/engine/devices/playback_device.hpp"
#include "sim/engine/observer_thread.hpp"
#include "sim/hardware/heaps/real_run.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <numeric>

namespace allocsim {
namespace {

Explanation explain(const Trace& trace, const RunAnalysis& analysis) {
    Origins origins(trace);
    const auto explained = [&](HeapPicture picture) {
        return explain_heap(trace, origins, std::move(picture), analysis.run_start().traits);
    };
    Explanation explanation;
    explanation.peak = explained(analysis.peak_picture());
    if (const std::optional<TimedPicture>& failure = analysis.first_oom_picture()) {
        explanation.first_oom = explained(failure->picture);
        explanation.failed_request = origins.shared_by(failure->event);
    }
    for (const auto& [index, picture] : analysis.asked_pictures()) {
        const Event& event = trace.events[index];
        explanation.moments.push_back({trace.number_in_file(index),
                                       event.op == Op::Mark ? trace.text(event.name()) : "", break_down(picture),
                                       explained(picture)});
    }
    return explanation;
}

/// A recording does not name its memory fraction, but shows one by failing while the device has room for a segment.
void recognise_limit(FirstOom& oom, Bytes capacity, const StrategyInfo& info) {
    const Bytes room = saturating_sub(capacity, oom.held.total);
    if (oom.failed_in_recording && room >= saturating_add(oom.size, info.segment_overhead)) {
        oom.cause = OomCause::Limit;
    }
}

void add_real_outcome(Report& report, RealOutcome outcome, const Trace& trace, const ReplayOptions& options) {
    if (report.traits.is_fixed_range && outcome.figures.refusals > 0) {
        throw Hinted<MachineError>(outcome.figures.identity.backend + " would not give " +
                                       format_size(report.capacity) + " in one piece, which this strategy needs",
                                   Hint::LowerCapacity);
    }
    RealReport& real = report.real.emplace(RealReport{std::move(outcome.figures), std::move(outcome.touch), {}});
    if (report.traits.has_segments) {
        real.predicted =
            replay(trace, report.strategy, {.device = options.device, .engine = options.engine, .verifies = false})
                .metrics;
    } else {
        report.metrics.peak_reserved = report.metrics.peak_footprint = real.figures.pool_peak;
    }
}

} // namespace

std::uint64_t Report::driver_calls() const {
    const std::uint64_t pool_calls = real ? real->figures.pool_allocs.count + real->figures.pool_frees.count : 0;
    return std::reduce(metrics.call_counts.begin(), metrics.call_counts.end(), pool_calls);
}

std::vector<Tick> explained_ticks(const Report& report) {
    std::vector<Tick> ticks;
    if (report.metrics.first_oom) {
        ticks.push_back(failure_tick(*report.metrics.first_oom));
    }
    ticks.push_back(peak_tick(report.metrics));
    if (report.verdict && !report.verdict->listed.empty()) {
        ticks.push_back(tick_after(report.verdict->listed.front().event));
    }
    for (const ExplainedMoment& moment : report.explanation.moments) {
        ticks.push_back(tick_after(moment.event));
    }
    return ticks;
}

Report replay(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
              std::vector<RunObserver*> observers) {
    std::optional<HistoryRecorder> history;
    if (options.picture) {
        observers.push_back(&history.emplace(trace, options.picture->samples));
    }
    RunAnalysis analysis(trace, options.verifies ? Verify::Yes : Verify::No, options.moments);
    std::optional<ObserverThread> beside;
    if (options.has_spare_core && options.driver == nullptr && trace.events.size() >= kEventsWorthAThread) {
        observers.push_back(&beside.emplace(analysis));
    } else {
        observers.push_back(&analysis);
    }
    FidelityCheck check(trace);
    std::optional<RealOutcome> real;
    if (options.is_exact) {
        PlaybackDevice device(trace, options.device.page_size);
        observers.push_back(&check);
        run_exactly(trace, strategy, device, options.engine, observers);
    } else if (options.driver != nullptr) {
        real = run_for_real(trace, strategy, *options.driver, options.device, options.engine,
                            options.touches ? Touch::Yes : Touch::No, observers);
    } else {
        ModelDevice device(options.device);
        run_engine(trace, strategy, device, options.engine, observers);
    }
    if (beside) {
        beside->finish();
    }
    const RunStart& start = analysis.run_start();
    Report report{strategy, start.traits, start.capacity, analysis.metrics(), analysis.verdict()};
    if (options.is_exact) {
        report.fidelity = check.result();
        if (report.metrics.first_oom && trace.header.capacity) {
            recognise_limit(*report.metrics.first_oom, start.capacity, strategy.info());
        }
    }
    if (real) {
        add_real_outcome(report, std::move(*real), trace, options);
    }
    if (options.explains) {
        report.explanation = explain(trace, analysis);
    }
    if (history && options.picture) {
        report.picture =
            std::make_shared<RunPicture>(thin(history->finish(), *options.picture, explained_ticks(report)));
    }
    return report;
}

} // namespace allocsim
