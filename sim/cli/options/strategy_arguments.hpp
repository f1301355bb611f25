#pragma once

#include "sim/cli/options/run_arguments.hpp"

namespace allocsim {

/// For a trace that names no allocator.
inline constexpr std::string_view kFallbackStrategy = "tlsf";

/// What `-s` and `--alloc-conf` name together, if either is given. Throws InputError.
std::optional<StrategyChoice> named_strategy(const OptionText& spec, const OptionText& alloc_conf);

/// The strategy that `--alloc-conf` names, added to `base` if there is one. Throws InputError.
StrategyChoice alloc_conf_strategy(const std::string& conf, const std::optional<StrategyChoice>& base = std::nullopt);

/// The strategy that the trace says it was recorded under. Warns of one that is not modelled.
std::optional<StrategyChoice> recorded_strategy(Experiment& experiment);

/// That strategy in the variant that follows the recording best, if the trace can be replayed exactly.
std::optional<StrategyChoice> exact_strategy(Experiment& experiment);

/// The exact strategy, else the recorded one, else the fallback.
StrategyChoice default_strategy(Experiment& experiment);

/// Warns of what in the spec does nothing.
void warn_of_idle_settings(Experiment& experiment, const StrategyChoice& strategy);
/// Warns of an exact replay that left its recording, and of a what-if that may be too low.
void warn_of_doubts(Experiment& experiment, const Report& report);

} // namespace allocsim
