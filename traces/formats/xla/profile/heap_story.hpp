#pragma once

#include "traces/formats/xla/profile/history.hpp"

namespace allocsim::xla {

// A profile does not record the regions that an allocator has from its driver. They are worked out from its blocks.

struct DriverEvent {
    /// The position of the alloc that it was made for.
    std::size_t event = 0;
    RecordedCall call;
};

struct HeapStory {
    AllocatorSettings settings;
    /// When the profile began, by rising address.
    std::vector<AddressRange> regions{};
    std::vector<DriverEvent> calls{};
    /// The events that contradict it.
    std::size_t doubts = 0;
};

/// For a whole history. Where that fits growth and preallocation alike, `usually_grows` decides.
HeapStory follow_growth(const History& history, bool usually_grows);

/// For one that starts mid-run: the least free memory under which its blocks would go where they did. Bytes that stay
/// live throughout divide it just as the ends of regions do, so each piece is taken for a region.
HeapStory guess_start(const History& history, bool usually_grows);

} // namespace allocsim::xla
