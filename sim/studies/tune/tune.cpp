#include "sim/studies/tune/tune.hpp"

namespace allocsim {
namespace {

StrategyChoice strategy_to_tune(Experiment& experiment, const std::optional<StrategyChoice>& recorded) {
    const std::string_view name = recorded ? recorded->info().name : experiment.prepared.loaded.default_allocator;
    if (name.empty()) {
        experiment.warn(
            {"the trace names no allocator, so " + std::string(kFallbackStrategy) + " is tuned", Hint::NameStrategy});
    }
    return StrategyChoice(name.empty() ? kFallbackStrategy : name);
}

} // namespace

TuneResult study(const TuneRequest& request, const Listener& listener) {
    TuneResult result;
    std::optional<StrategyChoice> named = request.strategy;
    for (const TraceSource& source : request.sources) {
        Experiment& experiment = result.experiments.emplace_back(source, request.conditions, listener);
        const std::optional<StrategyChoice> recorded =
            experiment.recorded_strategy() ? std::optional{experiment.default_strategy()} : std::nullopt;
        if (!named) {
            named = strategy_to_tune(experiment, recorded);
        }
        result.cases.push_back(tuning_case(source.name(), experiment.prepared, experiment.options, *named, recorded));
        experiment.warn_of_idle_settings(*named, experiment.options.device.capacity);
    }
    const TuneOptions options{
        .has_capacity = request.conditions.capacity.has_value(), .keys = request.keys, .jobs = request.conditions.jobs};
    result.tuning = tune(result.cases, options, listener.begin("tuning"));
    for (std::size_t index = 0; index < result.cases.size(); ++index) {
        result.experiments[index].warn_of_doubts(result.tuning.cases[index].best);
    }
    return result;
}

} // namespace allocsim
