#pragma once

#include "sim/analysis/explain/origins.hpp"
#include "strategies/interface/strategy.hpp"

namespace allocsim {

/// Groups the picture's live blocks by origin, and finds those that pin its stranded memory.
HeapExplanation explain_heap(const Trace& trace, Origins& origins, HeapPicture picture, StrategyTraits traits);

} // namespace allocsim
