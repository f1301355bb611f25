#include "sim/studies/shared/report.hpp"

#include "sim/analysis/explain/heap.hpp"
#include "sim/analysis/history/history_recorder.hpp"
#include "sim/analysis/run_analysis.hpp"
#include "sim/engine/adoption.hpp"
#include "sim/engine/devices/playback_device.hpp"
#include "sim/hardware/heaps/real_run.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <numeric>

namespace allocsim {
namespace {

Explanation explain(const Trace& trace, const RunAnalysis& analysis, const Metrics& metrics,
                    const ReplayOptions& options) {
    Origins origins(trace);
    const auto explained = [&](HeapPicture picture) {
        std::vector<OwnerShare> owners = analysis.share_out(picture);
        return explain_heap(trace, origins, std::move(picture), analysis.run_start().traits, std::move(owners),
                            options.program.get());
    };
    Explanation explanation;
    explanation.peak = explained(analysis.peak_picture());
    if (const std::size_t index = trace.event_numbered(metrics.peak_event);
        !metrics.peaks_in_start && index < trace.events.size() && trace.events[index].op == Op::Alloc) {
        const Event& request = trace.events[index];
        explanation.peak_maker = Owner{request.queue, plain_pool(trace, trace.detail(request).pool)};
    }
    for (const auto& [block, failure] : analysis.oom_pictures()) {
        explanation.ooms[block] = {origins.shared_by(failure.event), explained(failure.picture)};
    }
    for (const RecordedRetry& retry : find_recorded_memory(trace).first_retries) {
        explanation.retries.push_back(origins.shared_by(trace.event_numbered(retry.event)));
    }

    for (const auto& [index, picture] : analysis.asked_pictures()) {
        const Event& event = trace.events[index];
        explanation.moments.push_back({trace.number_in_file(index),
                                       event.op == Op::Mark ? trace.text(event.name()) : "", break_down(picture),
                                       explained(picture)});
    }
    return explanation;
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
    if (const std::optional<Oom>& oom = report.metrics.telling_oom()) {
        ticks.push_back(failure_tick(*oom));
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

void run_on_model(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
                  std::span<RunObserver* const> observers) {
    if (options.course == Course::Cold) {
        ModelDevice device(options.device);
        run_engine(trace, strategy, device, options.engine, observers);
        return;
    }
    PlaybackDevice device(trace, options.device.page_size, options.device.capacity,
                          options.course == Course::Exact ? Refusals::AsRecorded : Refusals::ByCapacity);
    run_as_recorded(trace, strategy, device, options.engine, observers);
}

Report replay(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
              std::vector<RunObserver*> observers) {
    std::optional<HistoryRecorder> history;
    if (options.picture) {
        const std::span<const Category> categories =
            options.program ? options.program->categories : std::span<const Category>{};
        observers.push_back(&history.emplace(trace, options.picture->samples, categories));
    }
    RunAnalysis analysis(trace, options.verifies ? Verify::Yes : Verify::No, options.moments, options.recorded_gpu);
    observers.push_back(&analysis);
    FidelityCheck check(trace);
    std::optional<RealOutcome> real;
    if (options.course == Course::Exact) {
        observers.push_back(&check);
    }
    if (options.driver != nullptr && options.course == Course::Cold) {
        real = run_for_real(trace, strategy, *options.driver, options.device, options.engine,
                            options.touches ? Touch::Yes : Touch::No, observers);
    } else {
        run_on_model(trace, strategy, options, observers);
    }

    const RunStart& start = analysis.run_start();
    Report report{strategy, start.traits, start.capacity, analysis.metrics(), analysis.verdict()};
    report.course = options.course;
    report.device = options.device;
    if (options.course == Course::Exact) {
        report.fidelity = check.result();
        report.is_overruled = report.serves() && find_fatal_failure(trace);
    }

    if (real) {
        add_real_outcome(report, std::move(*real), trace, options);
    }
    if (options.explains) {
        report.explanation = explain(trace, analysis, report.metrics, options);
    }
    if (history && options.picture) {
        report.picture =
            std::make_shared<RunPicture>(thin(history->finish(), *options.picture, explained_ticks(report)));
    }
    return report;
}

} // namespace allocsim
