#pragma once

#include "strategies/interface/strategy_info.hpp"

namespace allocsim::caching {

extern const Advice advice;

} // namespace allocsim::caching
