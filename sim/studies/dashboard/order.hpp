#pragma once

#include "sim/studies/results/dates.hpp"

namespace allocsim {

/// What is known of when a sweep was made. The numbers are positions in the history.
struct SweepPlace {
    /// The sweeps `[first, end)` are earlier. Any of `[nearest, end)` may be the one just before it.
    std::size_t first = 0;
    std::size_t nearest = 0;
    std::size_t end = 0;
    /// Whether its own position is more than a guess.
    bool is_certain = true;

    [[nodiscard]] bool follows(std::size_t sweep) const { return first <= sweep && sweep < end; }
};

/// Takes a sorted history. Dates tell the order; among equal or missing ones, only a number in the files' names does.
std::vector<SweepPlace> places_of(std::span<const StoredResults> sweeps);

} // namespace allocsim
