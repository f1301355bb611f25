#pragma once

#include "strategies/models/registry.hpp"

namespace allocsim {

/// Reads a spec that the user typed, which may name a plugin, and then loads it. Throws InputError.
/// A spec from a trace must go to `StrategyChoice` instead, which loads nothing.
StrategyChoice choose_strategy(std::string_view spec);

std::vector<StrategyChoice> choose_strategies(const std::vector<std::string>& specs);

} // namespace allocsim
