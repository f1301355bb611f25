#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// Checks a trace that did not come through TraceBuilder: every index is in range, every free has its block, and
/// JSON Lines can say the same. Returns the number of slots. Throws InputError.
std::size_t check_consistency(const Trace& trace);

} // namespace allocsim
