#pragma once

#include "sim/studies/fuzz/trial.hpp"

#include <functional>

namespace allocsim {

/// A trial and how it fails.
struct Counterexample {
    Trial trial;
    Failure failure;
};

/// How a trial fails, if it does so in a way that is worth keeping.
using Oracle = std::function<std::optional<Failure>(const Trial&)>;

/// What a shrinker may change, beyond dropping events.
enum class Freedom : std::uint8_t { None, Events, EventsAndConditions };

/// Makes it simpler until no edit keeps it failing. So no single event can be dropped from the result.
/// Each trial takes its length off `effort`, and it stops early when none is left. To show that none of n events can
/// be dropped takes n trials, so a long result needs such a bound. It gives up what is left once it gains little and
/// cannot afford those.
Counterexample shrink(Counterexample example, const Oracle& oracle, Freedom freedom, std::uint64_t& effort);

} // namespace allocsim
