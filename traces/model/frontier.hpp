#pragma once

#include "traces/base/units.hpp"

#include <span>

namespace allocsim {

struct FrontierEntry {
    constexpr FrontierEntry() = default;
    constexpr FrontierEntry(QueueId on, QueueValue reached) : value(reached), queue(on) {}
    bool operator==(const FrontierEntry&) const = default;

    QueueValue value{};
    QueueId queue{};
    std::uint32_t padding = 0; // Spelled out, because `.atb` stores these bytes.
};

/// Freed bytes stay busy until every one of these queues has reached its value.
using Frontier = std::span<const FrontierEntry>;

} // namespace allocsim
