#pragma once

#include "sim/render/json/json_parts.hpp"

namespace allocsim {

/// What a page shows of the trace whatever the strategy: its marks, its clock, its sizes and its busiest sites.
Json trace_overview_json(const Trace& trace);

} // namespace allocsim
