#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

// A trace's labels are its tags, stacks, frames and other texts. They tell of the program and its machine, so a written
// trace has no more of them than it needs.

/// Keeps only those that an event or the start state uses.
void drop_unused_labels(Trace& trace);

/// The same, and cuts the paths in its tags, stacks and frames; see `ShortPaths`.
void shorten_labels(Trace& trace);

} // namespace allocsim
