#pragma once

#include "traces/io/input.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

/// One device's trace from a PyTorch memory snapshot; see `choose_device`. Throws InputError.
LoadedTrace read_snapshot(Input& input, std::string_view device);

/// The same, for the snapshot inside a memory_viz page.
LoadedTrace read_viz_page(Input& input, std::string_view device);

} // namespace allocsim
