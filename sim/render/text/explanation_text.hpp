#pragma once

#include "sim/render/replay.hpp"
#include "sim/render/text/table.hpp"
#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// The breakdown, the categories, the largest sites, the owners and the pins of one moment.
std::string heap_text(const Trace& trace, const Breakdown& breakdown, const HeapExplanation& heap, Paint paint,
                      Detail detail);
/// The categories and the largest sites alone. `requested` is their whole.
std::string sites_text(const HeapExplanation& heap, Bytes requested, Paint paint, Detail detail);
/// As a sentence has it.
std::string_view category_text(Category category);
/// Nothing, if nothing grows.
std::string growth_text(const Growth& growth, Paint paint);
std::string origin_text(const Origin& origin);
/// A clause with the ids of the blocks.
std::string violation_text(const Trace& trace, const Violation& violation);

} // namespace allocsim
