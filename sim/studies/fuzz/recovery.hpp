#pragma once

#include "sim/studies/fuzz/draft.hpp"
#include "strategies/interface/strategy.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Adds the events that put a heap to the test: they free every block, finish all work, and ask in turn for blocks that
/// fall from the whole capacity, so that one is close to the most that a new heap serves. Each request comes `pause`
/// after the event before it. Takes a tidy draft, and leaves it so.
void empty_heap(Draft& draft, Bytes capacity, Nanos pause = {});

/// The position of the smallest request that ran out of memory while no block was live or busy. There is none
/// once a pool has been named, since a pool may keep what it had.
std::optional<std::size_t> least_refusal_when_empty(const Trace& trace, std::span<const Placement> placements);

} // namespace allocsim
