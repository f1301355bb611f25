#pragma once

#include "traces/base/units.hpp"

namespace allocsim {

/// The bytes `[start, end)` of a segment.
struct Range {
    Offset start{};
    Offset end{};

    static constexpr Range at(Offset start, Bytes length) { return {start, start + length}; }
    [[nodiscard]] constexpr Bytes length() const { return end - start; }
    [[nodiscard]] constexpr bool empty() const { return start >= end; }
    bool operator==(const Range&) const = default;
};

/// What is left of `space` from its first aligned offset.
constexpr Bytes aligned_room(Range space, Bytes align) {
    return saturating_sub(space.length(), padding_for(space.start, align));
}

/// What a heap grants: where the block is, and what to free it by.
struct HeapBlock {
    Offset offset{};
    std::uint32_t token = 0;
};

/// A sort key that orders by `major`, then by `minor`.
constexpr Uint128 two_part_key(std::uint64_t major, std::uint64_t minor) { return (Uint128{major} << 64U) | minor; }
constexpr std::uint64_t major_part(Uint128 key) { return static_cast<std::uint64_t>(key >> 64U); }
constexpr std::uint64_t minor_part(Uint128 key) { return static_cast<std::uint64_t>(key); }

} // namespace allocsim
