#pragma once

#include "strategies/interface/strategy_info.hpp"

namespace allocsim::bfc {

/// Null unless the settings name a framework.
const Advice* advice_for(const Settings& settings);

} // namespace allocsim::bfc
