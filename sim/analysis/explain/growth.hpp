#pragma once

#include "sim/analysis/explain/origins.hpp"

namespace allocsim {

Growth find_growth(const Trace& trace, Origins& origins);

} // namespace allocsim
