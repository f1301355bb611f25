#include "sim/studies/tune/tune.hpp"
#include "sim/studies/fit/fit.hpp"

namespace allocsim {
namespace {

StrategyChoice strategy_to_tune(Experiment& experiment) {
    if (const std::string_view on_gpu = experiment.prepared.trace().header.gpu_allocator;
        !experiment.prepared.own && !on_gpu.empty()) {
        return StrategyChoice(on_gpu);
    }
    if (!experiment.prepared.own) {
        experiment.warn(
            {"the trace names no allocator, so " + std::string(kFallbackStrategy) + " is tuned", Hint::NameStrategy});
    }
    return StrategyChoice(experiment.default_strategy().info().name);
}

} // namespace

std::size_t TuneResult::steps() const {
    std::size_t sum = 0;
    for (const TuningCase& one : cases) {
        if (one.prepared->steps.steps == 0) {
            return 0;
        }
        sum += one.prepared->steps.steps;
    }
    return sum;
}

TuneResult study(const TuneRequest& request, const Listener& listener) {
    TuneResult result;
    std::optional<StrategyChoice> named = request.strategy;
    for (const TraceSource& source : request.sources) {
        add_every_gpu(result.experiments, source, request.conditions, listener);
        while (result.cases.size() < result.experiments.size()) {
            Experiment& experiment = result.experiments[result.cases.size()];
            if (!named) {
                named = strategy_to_tune(experiment);
            }
            result.cases.push_back(
                tuning_case(source.name(), experiment.prepared, experiment.options, *named, experiment.prepared.own));
            experiment.warn_of_idle_settings(*named, experiment.options.device.capacity);
        }
    }
    const TuneOptions options{request.aim.value_or(request.conditions.capacity ? Aim::Time : Aim::Fit),
                              usual_search(result.experiments, request.conditions.jobs), request.keys};
    result.tuning = lack_history(result.experiments) ? untuned(result.cases, options)
                                                     : tune(result.cases, options, listener.begin("tuning"));
    for (std::size_t index = 0; index < result.cases.size(); ++index) {
        // The aim of the smallest device does not rest on the recorded one's size.
        if (Experiment& experiment = result.experiments[index]; options.aim == Aim::Fit) {
            experiment.warn_of_caveat();
        } else {
            experiment.warn_of_doubts(result.tuning.cases[index].best);
        }
    }
    return result;
}

} // namespace allocsim
