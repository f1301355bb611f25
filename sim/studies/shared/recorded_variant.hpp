#pragma once

#include "strategies/models/registry.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

inline bool can_replay_exactly(const Trace& trace, const StrategyChoice& strategy) {
    return trace.header.start && strategy.info().can_adopt;
}

/// Whether an exact replay under these settings has every recorded address and driver call.
bool follows_recording(const Trace& trace, const StrategyChoice& strategy);

/// The variant of the recorded strategy under which an exact replay follows the recording best.
StrategyChoice fit_to_recording(const Trace& trace, const StrategyChoice& recorded);

} // namespace allocsim
