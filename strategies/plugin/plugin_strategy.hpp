#pragma once

#include "strategies/include/allocsim/plugin.h"
#include "strategies/interface/strategy_info.hpp"

#include <bit>

namespace allocsim {

Bytes largest_capacity_of(const allocsim_plugin& plugin);

/// Throws InputError if the plugin declines. Its methods throw StrategyFault.
std::unique_ptr<Strategy> make_plugin_strategy(const allocsim_plugin& plugin, const StrategyContext& context);

/// C lets an enum hold any number, and C++ does not let it be read as the enum then.
template <class Enum>
std::uint32_t number_in(const Enum& value) {
    return std::bit_cast<std::uint32_t>(value);
}

} // namespace allocsim
