#pragma once

#include "sim/studies/plan/solver/part.hpp"

namespace allocsim::planning {

/// Places the items as a best-fit allocator would, in n log n time. Of those that start together, the last to end goes
/// first. Nothing is lent during a gap, nor at any time where an item is fixed. Empty if it passes 64 bits.
std::optional<Layout> fit_in_time_order(const Part& part);

} // namespace allocsim::planning
