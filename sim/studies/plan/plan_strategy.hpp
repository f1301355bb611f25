#pragma once

#include "strategies/models/registry.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

inline constexpr std::string_view kPlanName = "plan";

/// The plan as `fixed_offsets`.
StrategyChoice plan_strategy(std::vector<Offset> offsets, Bytes height);

/// Replays the offsets under the verifier. Throws std::logic_error if it objects, since that is the planner's fault.
void verify_plan(const Trace& trace, std::vector<Offset> offsets, Bytes height);

} // namespace allocsim
