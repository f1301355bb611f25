#pragma once

#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// No snapshot says in which order its first segments were obtained, and the `age` tie rule needs that. So this gives
/// them an order under which each early choice between equal free blocks went to the older segment.
void learn_ages(StartState& start, const DeviceState& device);

} // namespace allocsim::snapshot
