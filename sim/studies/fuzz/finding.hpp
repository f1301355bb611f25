#pragma once

#include "sim/studies/fuzz/shrinker.hpp"

namespace allocsim {

/// A counterexample, as the user gets it.
struct Finding {
    /// `source` is the trace that it was shrunk from, if any.
    Finding(const Target& tested, const Counterexample& example, const Trace* source = nullptr);

    Failure failure;
    /// Its conditions are those under which a replay of `trace` shows the failure.
    Trial trial;
    /// With the settings that the trial varied.
    Target target;
    Trace trace;
};

} // namespace allocsim
