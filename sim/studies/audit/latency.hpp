#pragma once

#include "sim/studies/audit/stopwatch.hpp"
#include "sim/studies/shared/report.hpp"

namespace allocsim {

inline constexpr std::size_t kTimedRuns = 3;

/// The observers see each timed run. No other thread may be at work.
Latency find_latency(const Trace& trace, const StrategyChoice& strategy, ReplayOptions options,
                     const std::vector<RunObserver*>& observers = {}, NanoClock clock = host_nanoseconds);

} // namespace allocsim
