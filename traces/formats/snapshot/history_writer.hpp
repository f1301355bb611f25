#pragma once

#include "traces/formats/snapshot/rewind.hpp"

namespace allocsim::snapshot {

/// Writes the blocks of the start and a rewound history as the events of the device's trace.
void write_history(DeviceState& device, const Rewound& rewound);

} // namespace allocsim::snapshot
