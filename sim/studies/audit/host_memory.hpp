#pragma once

#include "traces/base/units.hpp"

#include <functional>

namespace allocsim {

/// How much `work` gives back to `malloc`, if that keeps count. No other thread may be using it.
std::optional<Bytes> host_memory_freed_by(const std::function<void()>& work);

} // namespace allocsim
