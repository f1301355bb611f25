#pragma once

#include <cstdint>
#include <functional>

namespace allocsim {

/// Told now and then how far long work has come. May be empty; `total` is 0 when it is unknown.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

} // namespace allocsim
