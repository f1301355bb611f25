#pragma once

#include "sim/render/json/json_parts.hpp"
#include "sim/studies/ranks/ranks.hpp"

namespace allocsim {

/// What a page shows of many ranks; web/run/types.js describes it.
Json ranks_data(const Ranks& result);

} // namespace allocsim
