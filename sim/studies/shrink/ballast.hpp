#pragma once

#include "sim/studies/fuzz/shrinker.hpp"

namespace allocsim {

/// A heap fails by fragmentation only while it is nearly full, so a long trace can lose hardly any stretch. This keeps
/// just the last events before the failure, and fills the rest of the heap with ballast, just enough that `runs_out`
/// holds. The ballast is earlier blocks that are never freed: a few enlarged ones, or with `Freedom::None` the largest.
///
/// Returns the example as it was if it is short, or if no such trial `fails`. Trials take their length off `effort`,
/// and stop at half of it.
Counterexample with_ballast(Counterexample example, const Oracle& runs_out, const Oracle& fails, Freedom freedom,
                            std::uint64_t& effort);

} // namespace allocsim
