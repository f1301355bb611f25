#include "sim/cli/options/strategy_arguments.hpp"

#include "sim/render/text/phrases.hpp"
#include "strategies/models/caching/options.hpp"
#include "strategies/plugin/loader.hpp"

#include <fmt/format.h>

namespace allocsim {

StrategyChoice alloc_conf_strategy(const std::string& conf, const std::optional<StrategyChoice>& base) {
    try {
        if (base && base->info().name != "caching") {
            throw InputError(fmt::format("it sets options of caching, not of {}; leave out -s", base->info().name));
        }
        return base.value_or(StrategyChoice("caching")).with(caching::conf_items(conf));
    } catch (const InputError& error) {
        throw InputError("--alloc-conf", error);
    }
}

std::optional<StrategyChoice> named_strategy(const OptionText& spec, const OptionText& alloc_conf) {
    const std::optional<StrategyChoice> named = spec ? std::optional{choose_strategy(*spec)} : std::nullopt;
    return alloc_conf ? alloc_conf_strategy(*alloc_conf, named) : named;
}

std::optional<StrategyChoice> recorded_strategy(Experiment& experiment) {
    const Trace& trace = experiment.trace();
    if (trace.header.allocator.empty()) {
        return std::nullopt;
    }
    if (spec_name(trace.header.allocator) == "plugin") {
        experiment.warn("the trace names a plugin, which is never loaded for a file; name it with -s if you trust it");
        return std::nullopt;
    }
    try {
        return StrategyChoice(trace.header.allocator);
    } catch (const InputError& error) {
        experiment.warn(std::string("the recorded allocator is not modelled: ") + error.what());
        return std::nullopt;
    }
}

std::optional<StrategyChoice> exact_strategy(Experiment& experiment) {
    const Trace& trace = experiment.trace();
    const std::optional<StrategyChoice> recorded = trace.header.start ? recorded_strategy(experiment) : std::nullopt;
    if (!recorded || !can_replay_exactly(trace, *recorded)) {
        return std::nullopt;
    }
    return fit_to_recording(trace, *recorded);
}

StrategyChoice default_strategy(Experiment& experiment) {
    const std::optional<StrategyChoice> exact = exact_strategy(experiment);
    return exact ? *exact : recorded_strategy(experiment).value_or(StrategyChoice(kFallbackStrategy));
}

void warn_of_idle_settings(Experiment& experiment, const StrategyChoice& strategy) {
    for (std::string& warning : strategy.warnings(experiment.options.device.capacity)) {
        experiment.warn(std::move(warning));
    }
}

void warn_of_doubts(Experiment& experiment, const Report& report) {
    if (!report.fidelity) {
        if (const std::string caveat = experiment.prepared.what_if_caveat(); !caveat.empty()) {
            experiment.warn("a what-if may be too low: " + caveat);
        }
        if (const std::string note = unknown_capacity_note(experiment.prepared, report.capacity); !note.empty()) {
            experiment.warn("a what-if may be too high: " + note);
        }
    } else if (const std::optional<Difference>& difference = report.fidelity->first_difference) {
        experiment.warn(fmt::format("the replay first differs from the recording at event {}: that has {}, and the "
                                    "replay {}; figures from there on are the model's, not the GPU's{}",
                                    difference->event, difference->recorded, difference->replayed,
                                    report.strategy.names(kCollectionKey)
                                        ? ". Garbage collection is the likely cause: a snapshot does not show how long "
                                          "blocks had been idle when it began"
                                        : ""));
    }
}

} // namespace allocsim
