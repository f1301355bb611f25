#pragma once

#include "sim/analysis/explain/phases.hpp"

namespace allocsim {

/// The category of each block, by id: the trace's own, or else what its stack and its lifetime show. Empty if the trace
/// states none and shows no model at work.
std::vector<Category> find_categories(const Trace& trace, const Phases& phases);

} // namespace allocsim
