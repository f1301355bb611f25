#pragma once

#include "strategies/structures/range_map.hpp"

namespace allocsim {

struct GrantedBlock {
    Extent extent;
    Bytes requested;
    BlockId id{};
};

/// The heap at one moment, in no order.
struct HeapPicture {
    /// The disjoint bytes to account for.
    std::vector<Extent> scope;
    std::vector<GrantedBlock> live;
    /// Bytes whose latest free is not complete. They may have been granted again.
    std::vector<Extent> busy;
};

/// Where the bytes are. The first five add up to `total`, unless the run has violations.
struct Breakdown {
    Bytes requested;
    Bytes rounding;
    /// Freed, still busy.
    Bytes pending;
    /// Free, in a segment with a live or busy block.
    Bytes stranded;
    /// Free, in any other segment.
    Bytes idle;
    Bytes total;
    Bytes largest_free;

    bool operator==(const Breakdown&) const = default;
};

/// Adds to `stranded`, if it is given, the ranges that it counts as such, in order.
Breakdown break_down(HeapPicture picture, std::vector<Extent>* stranded = nullptr);

} // namespace allocsim
