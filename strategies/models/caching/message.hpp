#pragma once

#include "strategies/interface/strategy_info.hpp"

namespace allocsim::caching {

/// The figures of PyTorch's out-of-memory error, in its units, so that a user can match the two.
std::string failure_message(const FailedHeap& heap);

} // namespace allocsim::caching
