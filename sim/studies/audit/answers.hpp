#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// A placement for each request of a run on the model.
std::vector<Placement> answers_in(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options);

} // namespace allocsim
