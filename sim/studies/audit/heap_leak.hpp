#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// Runs the trace, frees what is live, retires every queue, and asks for the largest block that a new heap serves.
/// The strategy must claim to recover, and the course be cold.
std::optional<HeapLeak> find_heap_leak(const Trace& trace, const StrategyChoice& strategy,
                                       const ReplayOptions& options);

} // namespace allocsim
