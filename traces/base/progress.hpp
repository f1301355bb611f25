#pragma once

#include "traces/base/units.hpp"

#include <chrono>
#include <functional>

namespace allocsim {

/// Told now and then how far long work has come. May be empty; `total` is 0 when it is unknown.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

inline Nanos time_since(std::chrono::steady_clock::time_point start) {
    return Nanos{
        static_cast<std::uint64_t>(std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count())};
}

} // namespace allocsim
