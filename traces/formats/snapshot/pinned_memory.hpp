#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// The trace of pinned host memory. Its allocator is not the GPU's, so it has blocks and a recorded peak, but no heap.
LoadedTrace trace_of_host(DeviceState host);

} // namespace allocsim::snapshot
