#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// Gives each free without a frontier one on its own queue, and adds the signal that completes it `lag` later.
/// The result is for replaying only: it names the queues' twins (see `lag_twin`), which no format can store.
Trace with_retire_lag(Trace trace, Nanos lag);

} // namespace allocsim
