#pragma once

#include "strategies/interface/strategy.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// The position of the smallest request that ran out of memory while no block was live or busy. There is none
/// once a pool has been named, since a pool may keep what it had.
std::optional<std::size_t> least_refusal_when_empty(const Trace& trace, std::span<const Placement> placements);

} // namespace allocsim
