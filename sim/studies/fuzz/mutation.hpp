#pragma once

#include "sim/studies/fuzz/coverage.hpp"
#include "sim/studies/fuzz/draft.hpp"
#include "traces/base/random.hpp"

namespace allocsim {

// Ways to make a draft into another that is much like it. Each takes a tidy one whose events have no times, and leaves
// it so.

/// Makes a few changes to sizes, alignments, queues and lifetimes.
void mutate(Draft& draft, Random& random);

/// Changes a request so that the comparison may come out the other way. Returns the size that it then has.
Bytes aim_at(const Discovery& comparison, Draft& draft, Random& random);

/// Up to `length` consecutive events, without the frees of earlier blocks.
Draft excerpt(const Draft& draft, std::size_t length, Random& random);

/// The most bytes that it has live.
Bytes peak_of(const Draft& draft);

} // namespace allocsim
