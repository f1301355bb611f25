#pragma once

#include "sim/analysis/history/thinning.hpp"
#include "sim/render/html/labels.hpp"

namespace allocsim {

// The bulk of a page, as columns of numbers. web/run/types.js describes them.

Json picture_json(const Trace& trace, const RunPicture& picture, BlockLabels& labels, bool has_categories);

/// Each value as its difference from the one before, which deflates better. Where JavaScript could not add those up
/// exactly, the values themselves.
Json stepped_column(const std::vector<std::uint64_t>& values);

} // namespace allocsim
