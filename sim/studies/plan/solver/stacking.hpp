#pragma once

#include "sim/studies/plan/solver/fitting.hpp"

namespace allocsim::planning {

/// Builds a layout from the bottom up. The lowest stretch of time gets the first item of the order that lies within it,
/// and is given up if there is none. Nothing is lent during a gap, and all lies above the fixed items.
Fitting stack_up(const Part& part, Order order, Allowance allowance);

} // namespace allocsim::planning
