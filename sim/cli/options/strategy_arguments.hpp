#pragma once

#include "sim/cli/options/command.hpp"
#include "strategies/models/registry.hpp"

namespace allocsim {

// Both throw InputError.

/// What `-s` and `--alloc-conf` name together, if either is given.
std::optional<StrategyChoice> named_strategy(const OptionText& spec, const OptionText& alloc_conf);

/// A strategy for each `-s`, and then one for each `--alloc-conf`.
std::vector<StrategyChoice> named_strategies(const std::vector<std::string>& specs,
                                             const std::vector<std::string>& alloc_confs);

} // namespace allocsim
