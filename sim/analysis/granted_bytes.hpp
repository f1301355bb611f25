#pragma once

#include "strategies/structures/range_map.hpp"

namespace allocsim {

/// The distinct bytes of segment 0 that were ever granted: the footprint of a fixed-range strategy.
class GrantedBytes {
public:
    [[nodiscard]] Bytes total() const { return total_; }

    void add(const Extent& extent) {
        if (extent.range.end > solid_end_ && extent.segment == SegmentId{0}) [[unlikely]] {
            add_beyond({std::max(extent.range.start, solid_end_), extent.range.end});
        }
    }

    [[nodiscard]] std::vector<Extent> extents() const;

private:
    void add_beyond(Range range);

    /// All below has been granted. It is usually the highest end, so most grants need one comparison.
    Offset solid_end_{};
    /// The granted ranges above it, which never touch: each one's end, by its start.
    SortedMap<std::uint64_t, Offset> islands_;
    Bytes total_;
};

} // namespace allocsim
