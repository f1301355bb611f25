#pragma once

#include "sim/studies/fuzz/draft.hpp"
#include "strategies/interface/strategy.hpp"
#include "traces/model/trace.hpp"
#include <functional>

namespace allocsim {

/// Adds the events that put a heap to the test: they free every block, finish all work, and ask in turn for blocks that
/// fall from the whole capacity, so that one is close to the most that a new heap serves. Each request comes `pause`
/// after the event before it. Takes a tidy draft, and leaves it so.
void empty_heap(Draft& draft, Bytes capacity, Nanos pause = {});

/// The positions of requests that were refused while no block was live or busy, and that show a leak if a new heap
/// serves them: the smallest that ran out of memory, and the trace's last however it was refused. There is none once a
/// pool has been named, since a pool may keep what it had.
std::vector<std::size_t> refusals_when_empty(const Trace& trace, std::span<const Placement> placements);

/// A block that leaves no room for a loss to hide in.
struct TightFit {
    /// The largest that a new heap serves; 0 if there is none.
    Bytes block;
    /// The smallest device on which it still does.
    Bytes capacity;
};

/// `serves(size, capacity)` tells whether a new heap on such a device serves that request.
TightFit find_tight_fit(Bytes capacity, Bytes page, const std::function<bool(Bytes, Bytes)>& serves);

} // namespace allocsim
