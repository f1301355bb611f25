#pragma once

#include "sim/analysis/explain/origins.hpp"
#include "sim/analysis/explain/program.hpp"
#include "strategies/interface/strategy.hpp"

namespace allocsim {

/// Groups the picture's live blocks by origin, and finds those that pin its stranded memory. `owners` are its shares,
/// if its segments have owners. With the program it adds the sites' details.
HeapExplanation explain_heap(const Trace& trace, Origins& origins, HeapPicture picture, StrategyTraits traits,
                             std::vector<OwnerShare> owners = {}, const Program* program = nullptr);

} // namespace allocsim
