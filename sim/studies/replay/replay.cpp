#include "sim/studies/replay/replay.hpp"

#include "sim/studies/replay/moments.hpp"

namespace allocsim {
namespace {

Report replay_once(Experiment& experiment, const StrategyChoice& strategy, const ReplayRequest& request,
                   const Listener& listener) {
    if (!experiment.options.is_exact) {
        experiment.warn_of_idle_settings(strategy, experiment.options.device.capacity);
    }
    RunProgress progress(listener.begin("replaying"), experiment.trace().events.size());
    std::vector<RunObserver*> observers{&progress};
    const std::unique_ptr<RunObserver> own =
        request.make_observer ? request.make_observer(experiment.trace()) : nullptr;
    if (own) {
        observers.push_back(own.get());
    }
    return replay(experiment.trace(), strategy, experiment.options, observers);
}

Report replay_as_recorded(Experiment& experiment, const ReplayRequest& request, const Listener& listener) {
    const StrategyChoice recorded = experiment.recorded_strategy().value_or(StrategyChoice(kFallbackStrategy));
    experiment.options.is_exact =
        can_replay_exactly(experiment.trace(), recorded) && !request.conditions.capacity && !experiment.driver;
    if (!experiment.options.is_exact || request.make_observer) {
        return replay_once(experiment, experiment.default_strategy(), request, listener);
    }
    // The first variant nearly always fits, and then one run does.
    Report report = replay_once(experiment, recorded, request, listener);
    if (!report.fidelity || !report.fidelity->first_difference) {
        return report;
    }
    const StrategyChoice best = fit_to_recording(experiment.trace(), recorded);
    return best.spelled_out() == recorded.spelled_out() ? report : replay_once(experiment, best, request, listener);
}

} // namespace

Replay study(const ReplayRequest& request, const Listener& listener) {
    Experiment experiment(request.source, request.conditions, listener);
    ReplayOptions& options = experiment.options;
    options.has_spare_core = request.conditions.jobs > 1;
    options.moments = with_hint(Hint::AboutMoment, [&] { return find_moments(experiment.trace(), request.moments); });
    if (request.wants_picture) {
        options.picture = PageBudget::for_each_of(1);
    }
    Report report = request.strategy ? replay_once(experiment, *request.strategy, request, listener)
                                     : replay_as_recorded(experiment, request, listener);
    experiment.warn_of_doubts(report);
    return {std::move(experiment.prepared), std::move(report)};
}

} // namespace allocsim
