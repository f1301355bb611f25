#pragma once

#include "traces/formats/xla/dump/log.hpp"
#include "traces/formats/xla/profile/heap_story.hpp"

namespace allocsim::xla {

// A failed request leaves no event in a profile. The log of the same process has it.

/// The number of events before the heap was as the dump shows it; empty if it never was.
std::optional<std::size_t> find_failure(const History& history, const Dump& dump);

/// For a history that starts mid-run: a whole dump shows its regions, and the blocks that stay live throughout. Those
/// are added to it. Empty if the dump is cut, or the regions changed on the way.
std::optional<HeapStory> start_from_dump(History& history, const Dump& dump, std::size_t events_before);

} // namespace allocsim::xla
