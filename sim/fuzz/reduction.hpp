#pragma once

#include "sim/fuzz/prober.hpp"
#include "traces/support/progress.hpp"

namespace allocsim {

struct ReductionOptions {
    Freedom freedom = Freedom::Events;
    Nanos timeout = kDefaultTimeout;
    bool verifies = true;
};

/// Shrinks a trial of a whole trace to a minimal one that fails in the same way, under the same conditions. Empty if it
/// does not fail.
std::optional<Counterexample> reduce(const Target& target, Trial trial, const ReductionOptions& options,
                                     const Progress& progress = {});

} // namespace allocsim
