#pragma once

#include "sim/explain/explanation.hpp"
#include "traces/trace.hpp"

namespace allocsim {

Growth find_growth(const Trace& trace);

} // namespace allocsim
