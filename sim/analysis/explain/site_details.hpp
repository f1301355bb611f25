#pragma once

#include "sim/analysis/explain/origins.hpp"
#include "sim/analysis/explain/program.hpp"
#include "sim/analysis/explain/savings.hpp"

namespace allocsim {

/// Adds to a heap what its trace says of those live blocks: their categories, and each site's savings and stacks.
void add_site_details(HeapExplanation& heap, std::span<const LiveBlock> live, const Trace& trace, Origins& origins,
                      const Program& program);

} // namespace allocsim
