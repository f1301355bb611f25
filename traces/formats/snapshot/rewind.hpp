#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// What follows from walking a history backwards from the final state.
struct Rewound {
    /// By falling address. Empty if the history lacks segment events that it takes to know it.
    std::optional<StartState> start;
    /// One for each block that was live then, in the start state's order.
    std::vector<NewBlock> allocs;
    Bytes reserved_at_first_oom;
    std::optional<Bytes> reserved_at_last_oom;
    std::set<TextId> captured_pools;
    /// Of actions that the recording left out.
    std::vector<std::string> warnings;
};

/// Also completes the history's events. Throws InputError, naming the event, if the snapshot contradicts itself.
Rewound rewind(DeviceState& device);

} // namespace allocsim::snapshot
