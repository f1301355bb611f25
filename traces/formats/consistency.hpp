#pragma once

#include "traces/trace.hpp"

namespace allocsim {

/// Checks a trace that did not come through TraceBuilder: every index is in range, and every free has its block.
/// Returns the number of slots. Throws InputError.
std::size_t check_consistency(const Trace& trace);

} // namespace allocsim
