#pragma once

#include "sim/studies/plan/solver/valleys.hpp"

namespace allocsim::planning {

struct SearchTask {
    /// At least the part's bound, and at most `kMostSearchedHeight`.
    Grains capacity = 0;
    /// If it is higher, a search that is stuck raises its capacity towards this and goes on. It then proves nothing.
    Grains ceiling = 0;
    /// Chooses the order in which items are tried.
    std::uint64_t seed = 0;
    Work most_work = 0;
};

struct SearchResult {
    std::optional<Layout> layout;
    /// There is no layout, if the items' gaps count as live.
    bool is_exhausted = false;
    Work work = 0;
};

/// A complete depth-first search for a layout within the capacity. Adds to the weights.
SearchResult search(const Part& part, const SectionIndex& index, const SearchTask& task, const Techniques& techniques,
                    Weights& weights, const ShouldStop& should_stop);

} // namespace allocsim::planning
