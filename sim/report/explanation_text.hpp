#pragma once

#include "sim/report/report.hpp"
#include "sim/report/table.hpp"

namespace allocsim {

/// The breakdown, the largest sites and the pins of one moment.
std::string heap_text(const Trace& trace, const Breakdown& breakdown, const HeapExplanation& heap, Paint paint);
/// Nothing, if nothing grows.
std::string growth_text(const Growth& growth, Paint paint);
std::string origin_text(const Origin& origin);

} // namespace allocsim
