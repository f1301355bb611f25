#pragma once

#include "traces/formats/xla/profile/space.hpp"

namespace allocsim::xla {

/// A block that was live before the profile began.
struct EarlierBlock {
    AddressRange block;
    Bytes requested;
};

/// One allocator's events in order, in which every free is of a live block and no two live blocks overlap.
struct History {
    Bytes limit;
    Column<AllocatorEvent> events;
    /// Whether it starts with the allocator's first request.
    bool is_whole = false;
    /// Those that a free reveals.
    std::vector<EarlierBlock> earlier;
    /// The others.
    Bytes unseen;
    /// The most that was live before it began.
    Bytes earlier_peak;
    /// The places where events were lost.
    std::size_t gaps = 0;
    /// Blocks are taken from the high end of free chunks, as in the upper end of a two-ended pool.
    bool fills_downwards = false;
};

History make_history(AllocatorEvents recorded);

/// Above every recorded address.
inline constexpr Address kAddressTop{4 * raw(kLargestFigure)};

/// The range in a heap that is turned upside down.
inline AddressRange mirrored(AddressRange range) { return {Address{} + (kAddressTop - range.end()), range.size}; }

void mirror(History& history);

} // namespace allocsim::xla
