#pragma once

#include "sim/engine/devices/costs.hpp"

#include <string>

namespace allocsim {

inline constexpr std::string_view kCostFormat = "allocsim-costs";
inline constexpr std::uint64_t kCostVersion = 1;
/// Holds the measurements that the costs were fitted to. It is for people, and is not read.
inline constexpr std::string_view kProbeKey = "probe";

/// The defaults, with the calls that a cost file names replaced. Throws InputError.
Costs load_costs(const std::string& path);

} // namespace allocsim
