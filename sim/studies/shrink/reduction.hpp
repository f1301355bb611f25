#pragma once

#include "sim/studies/fuzz/prober.hpp"
#include "traces/base/progress.hpp"

namespace allocsim {

struct ReductionOptions {
    Freedom freedom = Freedom::Events;
    Nanos timeout = kDefaultTimeout;
    bool verifies = true;
    /// The most events to replay, in all trials together.
    std::uint64_t effort = kMaxUint64;
};

struct Reduction {
    Counterexample smallest;
    /// False if the effort ran out first.
    bool is_minimal = true;
};

/// Shrinks a trial of a whole trace to a minimal one that fails in the same way, under the same conditions. Empty if it
/// does not fail.
std::optional<Reduction> reduce(const Target& target, Trial trial, const ReductionOptions& options,
                                const Progress& progress = {});

} // namespace allocsim
