#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

Recording read_pickled_snapshot(Input& input, const ReadOptions& options);
/// The snapshot inside a memory_viz page.
Recording read_viz_page(Input& input, const ReadOptions& options);

} // namespace allocsim
