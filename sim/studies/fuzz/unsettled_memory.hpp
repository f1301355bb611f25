#pragma once

#include <cstdint>
#include <functional>

namespace allocsim {

/// Calls `work` where its stack and its heap memory lie elsewhere than those of the run before, so that a strategy
/// that depends on their addresses shows it. The heap takes time, and is left alone unless `moves_heap`.
void with_unsettled_memory(std::uint64_t variant, bool moves_heap, const std::function<void()>& work);

} // namespace allocsim
