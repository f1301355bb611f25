#pragma once

#include "traces/base/units.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace allocsim::planning {

/// From `first` up to but not including `end`.
struct Span {
    std::uint32_t first = 0;
    std::uint32_t end = 0;

    [[nodiscard]] std::uint32_t length() const { return end - first; }
    [[nodiscard]] bool contains(std::uint32_t at) const { return first <= at && at < end; }
    [[nodiscard]] Span hull(Span other) const { return {std::min(first, other.first), std::max(end, other.end)}; }
    auto operator<=>(const Span&) const = default;
};

/// Something that needs an offset.
struct Buffer {
    /// When it is live: not empty, rising and apart. It has the same offset in all of them.
    std::vector<Span> stays;
    Bytes size;
    Bytes align{1};
    std::optional<Offset> fixed{};
};

/// A buffer that cannot have its fixed offset.
struct Clash {
    enum class Kind : std::uint8_t { Misaligned, BeyondAddresses, Overlap };

    Kind kind{};
    std::uint32_t buffer = 0;
    /// The fixed buffer that it overlaps.
    std::uint32_t other = 0;
};

/// The most bytes that are live at once.
Uint128 max_load_of(std::span<const Buffer> buffers);

std::optional<Clash> find_clash(std::span<const Buffer> buffers);

} // namespace allocsim::planning
