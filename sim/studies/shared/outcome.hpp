#pragma once

#include "strategies/interface/strategy.hpp"

#include <string>

namespace allocsim {

/// In words, exactly what the digest covers.
std::string outcome_of(const Placement& placement);

/// With `any_refusal`, a request that was rejected is like one that ran out of memory.
bool is_same_outcome(const Placement& a, const Placement& b, bool any_refusal);

} // namespace allocsim
