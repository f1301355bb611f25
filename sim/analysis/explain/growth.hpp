#pragma once

#include "sim/analysis/explain/explanation.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

Growth find_growth(const Trace& trace);

} // namespace allocsim
