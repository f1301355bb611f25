#pragma once

#include "sim/studies/fuzz/recovery.hpp"
#include "sim/studies/fuzz/shrinker.hpp"
#include "sim/studies/fuzz/trial_decoder.hpp"

namespace allocsim {

/// What long runs must know of their target, found by trying it.
struct Gauge {
    /// A device on which it starts, with room for many blocks if there is such a one.
    Bytes capacity;
    /// What its smallest blocks take.
    Bytes granule{1};
    /// On that device, or a smaller one if its largest block is smaller.
    TightFit tight{};
    /// Its calls take time in proportion to the heap, by its own word or by measurement.
    bool is_linear = false;
    /// Its calls take time in proportion to those that came before.
    bool slows_with_age = false;
    /// If it is either without having declared it.
    std::optional<Counterexample> slowness{};
};

/// Runs the target in child processes. A crash or a hang there is left for the runs to find.
Gauge gauge_target(const Target& target, const Pinned& pinned, Nanos timeout);

} // namespace allocsim
