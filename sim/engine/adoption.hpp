#pragma once

#include "sim/engine/devices/playback_device.hpp"
#include "sim/engine/run.hpp"
#include <map>

namespace allocsim {

/// Hands the trace's start state to the strategy, and notes its memory. Returns a placement for each of its blocks.
std::vector<Placement> adopt_start_state(const Trace& trace, PlaybackDevice& device, Strategy& strategy,
                                         std::vector<Note>& notes);

/// The pool as a strategy gets it: `0` and `[0,0]` are ways to write the default one.
TextId plain_pool(const Trace& trace, TextId pool);

/// Of the pools that the header describes.
std::map<TextId, PoolTraits> pool_traits_of(const Trace& trace);

} // namespace allocsim
