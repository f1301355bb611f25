#pragma once

#include "sim/explain/origins.hpp"
#include "strategies/strategy.hpp"

namespace allocsim {

/// Groups the picture's live blocks by origin, and finds those that pin its stranded memory.
HeapExplanation explain_heap(const Trace& trace, Origins& origins, HeapPicture picture, StrategyTraits traits);

} // namespace allocsim
