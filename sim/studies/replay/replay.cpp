#include "sim/studies/replay/replay.hpp"

#include "sim/studies/audit/auditor.hpp"
#include "sim/studies/replay/moments.hpp"

namespace allocsim {
namespace {

/// `run(observers)`, with progress and with the request's own observers.
template <class Run>
Report observed(const PreparedTrace& prepared, const ReplayRequest& request, const Listener& listener, Run run) {
    RunProgress progress(listener.begin("replaying"), prepared.trace().events.size());
    std::vector<RunObserver*> observers{&progress};
    for (const auto& make : request.observers) {
        observers.push_back(make(prepared));
    }

    return run(observers);
}

Report replay_exactly(Experiment& experiment, const ReplayRequest& request, const Listener& listener) {
    const Trace& trace = experiment.trace();
    experiment.options.course = Course::Exact;
    const auto replay_under = [&](const StrategyChoice& strategy) {
        return observed(experiment.prepared, request, listener,
                        [&](const auto& observers) { return replay(trace, strategy, experiment.options, observers); });
    };
    const StrategyChoice recorded = experiment.default_strategy();
    if (!request.observers.empty()) {
        return replay_under(fit_to_recording(trace, recorded));
    }
    // The first variant nearly always fits, and then one run does.
    Report report = replay_under(recorded);
    if (!report.fidelity || !report.fidelity->first_difference) {
        return report;
    }
    const StrategyChoice best = fit_to_recording(trace, recorded);
    return best.spelled_out() == recorded.spelled_out() ? report : replay_under(best);
}

Report predict(Experiment& experiment, const ReplayRequest& request, const Listener& listener) {
    experiment.prepared.ready_predictions();
    const Bytes capacity = experiment.options.device.capacity;
    const Forecast forecast = experiment.forecast(request.strategy ? *request.strategy : experiment.default_strategy(),
                                                  request.conditions.jobs);
    experiment.warn_of_idle_settings(forecast.strategy(), capacity);
    return observed(experiment.prepared, request, listener,
                    [&](const auto& observers) { return forecast.report(capacity, observers); });
}

} // namespace

Report run_replay(Experiment& experiment, const ReplayRequest& request, const Listener& listener) {
    ReplayOptions& options = experiment.options;
    options.moments = with_hint(Hint::AboutMoment, [&] { return find_moments(experiment.trace(), request.moments); });
    if (request.wants_picture) {
        options.picture = PageBudget::for_each_of(1);
    }
    const std::optional<StrategyChoice>& own = experiment.prepared.own;
    const bool is_exact = !request.strategy && !request.conditions.capacity && !experiment.driver && own &&
                          can_replay_exactly(experiment.trace(), *own);
    Report report = is_exact ? replay_exactly(experiment, request, listener) : predict(experiment, request, listener);
    experiment.warn_of_doubts(report);
    audit_recovery(experiment, report);
    if (request.against) {
        experiment.warn_of_idle_settings(*request.against, options.device.capacity);
        audit_agreement(experiment, report, *request.against, request.any_refusal);
    }
    if (request.wants_latency) {
        audit_latency(experiment, std::array{&report}, listener);
    }
    return report;
}

Replay study(const ReplayRequest& request, const Listener& listener) {
    Experiment experiment(request.source, request.conditions, listener);
    Report report = run_replay(experiment, request, listener);
    return {std::move(experiment.prepared), std::move(report)};
}

} // namespace allocsim
