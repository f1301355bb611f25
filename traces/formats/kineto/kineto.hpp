#pragma once

#include "traces/io/input.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

/// One device's trace from a PyTorch profiler file; see `choose_device`. Throws InputError.
LoadedTrace read_kineto(Input& input, std::string_view device);

} // namespace allocsim
