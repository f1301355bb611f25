#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// Whether the allocator added to every request before it rounded, as torch_npu does on Ascend. Nothing names that, but
/// a request for a multiple of 512 bytes then never gets a block of just that length.
bool shows_padding(const DeviceState& device);

} // namespace allocsim::snapshot
