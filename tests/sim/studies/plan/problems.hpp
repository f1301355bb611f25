#pragma once

#include "sim/studies/plan/solver/solver.hpp"

#include <string>

namespace allocsim::test {

using Buffers = std::vector<planning::Buffer>;

planning::Buffer live(std::uint32_t first, std::uint32_t end, std::uint64_t size);

/// What is wrong with the solution's layout, found by comparing every pair; empty if nothing is.
std::string fault_of(const Buffers& buffers, const planning::Solution& solution);

/// The least height, by trying every offset for every buffer; empty if the fixed ones are at odds.
std::optional<Bytes> brute_force_height(const Buffers& buffers);

/// Buffers that fill a rectangle of that height and length exactly, in no particular order.
Buffers jigsaw(std::uint64_t seed, std::uint64_t height, std::uint32_t length);

/// Its max load is 4, yet it needs 5.
Buffers awkward_problem();

std::string csv_of(const Buffers& buffers);

} // namespace allocsim::test
