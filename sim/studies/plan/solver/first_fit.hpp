#pragma once

#include "sim/studies/plan/solver/fitting.hpp"

namespace allocsim::planning {

/// Puts the fixed items where they belong, and then each of the others, in order, as low as it fits. Among many live
/// items with random lifetimes, that takes quadratic time.
Fitting first_fit(const Part& part, const Order& order, Allowance allowance);

} // namespace allocsim::planning
