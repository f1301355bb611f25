#pragma once

#include "sim/studies/fuzz/draft.hpp"

namespace allocsim {

// Ways to make a draft simpler. Each takes a tidy one, and may leave it as it was, or in need of tidying.

/// The events `[from, to)`.
struct Stretch {
    std::size_t from = 0;
    std::size_t to = 0;
};

/// Drops the blocks that are allocated there and freed later: history that the end state may not need.
void drop_transients(Draft& draft, Stretch stretch);
/// Drops all but its frees, so that no other block lives longer.
void drop_all_but_frees(Draft& draft, Stretch stretch);
void drop_frees(Draft& draft, Stretch stretch);
/// Makes the blocks that are allocated there and never freed into one, of their whole size.
void merge_survivors(Draft& draft, Stretch stretch);
/// Takes frontiers, alignments, pools and recorded failures off its events.
void make_plain(Draft& draft, Stretch stretch);

/// Gives the size of one alloc to another, and drops the first.
void merge_allocs(Draft& draft, std::size_t gone, std::size_t kept);
void rename_queue(Draft& draft, std::uint64_t from, std::uint64_t to);
/// Numbers each queue's values from 1, in their order.
void compact_values(Draft& draft);

/// Numbers that are rounder than this one, or as round and smaller, best first.
std::vector<std::uint64_t> simpler_numbers(std::uint64_t number);

} // namespace allocsim
