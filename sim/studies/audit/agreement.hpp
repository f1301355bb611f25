#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// Runs one after the other, and the reference only until it differs.
Agreement find_agreement(const Trace& trace, const StrategyChoice& strategy, const StrategyChoice& reference,
                         const ReplayOptions& options, bool any_refusal);

} // namespace allocsim
