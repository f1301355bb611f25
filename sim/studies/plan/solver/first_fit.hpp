#pragma once

#include "sim/studies/plan/solver/part.hpp"

namespace allocsim::planning {

/// Positions of a part's items, each once.
using Order = std::vector<std::uint32_t>;

struct Fitting {
    /// Empty if an item would end beyond 64 bits, or if it was stopped.
    std::optional<Layout> layout;
    Work work = 0;
};

/// First fit asks whether to stop after each batch of this many items.
inline constexpr std::size_t kFitBatch = 1024;

/// Puts the fixed items where they belong, and then each of the others, in order, as low as it fits.
Fitting first_fit(const Part& part, const Order& order, const ShouldStop& should_stop);

} // namespace allocsim::planning
