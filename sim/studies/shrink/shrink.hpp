#pragma once

#include "sim/studies/fuzz/finding.hpp"
#include "sim/studies/fuzz/prober.hpp"
#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

struct ShrinkRequest {
    TraceSource source;
    /// On the model.
    RunConditions conditions{};
    /// By default the recorded allocator, else the fallback.
    std::optional<StrategyChoice> strategy{};
    /// Keep a difference from its placements, instead of a failure.
    std::optional<StrategyChoice> against{};
    bool any_refusal = false;
    Freedom freedom = Freedom::Events;
    Nanos timeout = kDefaultTimeout;
    /// The most events to replay, in millions. By default it grows with the trace.
    std::optional<std::uint64_t> effort{};
};

struct Shrunk {
    Finding finding;
    std::size_t events_before = 0;
};

/// A minimal trace that fails as the given one does. Throws InputError if that does not fail.
Shrunk study(const ShrinkRequest& request, const Listener& listener = {});

} // namespace allocsim
