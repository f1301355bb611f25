#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// What follows from walking a history backwards from the final state.
struct Rewound {
    /// By falling address.
    StartState start;
    /// One for each of its blocks, in its order.
    std::vector<NewBlock> allocs;
    Bytes reserved_at_first_oom;
};

/// Also gives each event its pool, and each release its releaser. Throws InputError, naming the event, if the
/// snapshot contradicts itself.
Rewound rewind(DeviceState& device);

} // namespace allocsim::snapshot
