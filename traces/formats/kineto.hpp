#pragma once

#include "traces/formats/loaded_trace.hpp"
#include "traces/io/input.hpp"

namespace allocsim {

/// One device's trace from a PyTorch profiler file; see `choose_device`. Throws InputError.
LoadedTrace read_kineto(Input& input, std::string_view device);

} // namespace allocsim
