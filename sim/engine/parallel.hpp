#pragma once

#include <cstddef>
#include <functional>

namespace allocsim {

/// Calls `work(0)` to `work(count - 1)` on at most `jobs` threads. If some throw, the exception of the lowest
/// index is passed on, so that the outcome does not depend on timing.
void parallel_for(std::size_t count, std::size_t jobs, const std::function<void(std::size_t)>& work);

} // namespace allocsim
