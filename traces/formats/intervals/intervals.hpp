#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

inline constexpr std::string_view kIntervalsName = "minimalloc";

/// A row for each block, over its `Lifetime`. `offsets` has one for each alloc, or is empty; then a trace that was
/// read from interval CSV keeps those that it had. Throws InputError if the trace has no alloc.
void write_intervals(const Trace& trace, Output& output, const Progress& progress,
                     std::span<const Offset> offsets = {});

/// Whether the text starts with a header that `write_intervals` gives to rows with offsets.
bool starts_like_plan(std::string_view text);

} // namespace allocsim
