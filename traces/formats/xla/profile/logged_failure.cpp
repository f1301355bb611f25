#include "traces/formats/xla/profile/logged_failure.hpp"

#include "traces/formats/xla/dump/dumped_heap.hpp"
#include "traces/formats/xla/profile/range_set.hpp"

namespace allocsim::xla {
namespace {

/// Each one's length, by its address.
std::map<Address, Bytes> live_after_events(const History& history, std::size_t count) {
    std::map<Address, Bytes> live;
    for (const EarlierBlock& earlier : history.earlier) {
        live[earlier.block.address] = earlier.block.size;
    }
    for (const AllocatorEvent& event : std::span(history.events.data(), count)) {
        if (event.is_alloc) {
            live[event.block.address] = event.block.size;
        } else {
            live.erase(event.block.address);
        }
    }
    return live;
}

/// Each listed chunk must be just a live block, or lie clear of them all. Only a mid-run history lacks some.
bool matches_dump(const History& history, std::size_t events, const Dump& dump) {
    const std::map<Address, Bytes> live = live_after_events(history, events);
    std::size_t listed = 0;
    std::size_t shared = 0;
    for (const DumpedRegion& region : dump.regions) {
        for (const auto& [range, is_live] : region.chunks) {
            const auto above = live.lower_bound(range.end());
            const AddressRange block = above == live.begin()
                                           ? AddressRange{}
                                           : AddressRange{std::prev(above)->first, std::prev(above)->second};
            if (block.end() > range.address ? !is_live || block != range : is_live && history.is_whole) {
                return false;
            }
            listed += is_live ? 1U : 0U;
            shared += block == range ? 1U : 0U;
        }
    }
    return shared > 0 || listed == 0 || live.empty();
}

} // namespace

std::optional<std::size_t> find_failure(const History& history, const Dump& dump) {
    constexpr std::size_t kMostMomentsTried = 16;
    if (!dump.request || dump.limit.value_or(history.limit) != history.limit) {
        return std::nullopt;
    }
    Bytes listed;
    for (const DumpedRegion& region : dump.regions) {
        for (const DumpedChunk& chunk : region.chunks) {
            listed = saturating_add(listed, chunk.is_live ? chunk.range.size : 0_B);
        }
    }
    const bool counts_allocs = history.is_whole && history.gaps == 0 && dump.allocs;
    auto allocs = static_cast<std::uint64_t>(std::ranges::count(history.events, true, &AllocatorEvent::is_alloc));
    // Steps repeat, and it is the last that fails.
    for (std::size_t count = history.events.size(), tried = 0; count > 0 && tried < kMostMomentsTried; --count) {
        const AllocatorEvent& event = history.events[count - 1];
        if (event.live_after == dump.in_use.value_or(listed) && (!counts_allocs || allocs == dump.allocs)) {
            if (matches_dump(history, count, dump)) {
                return count;
            }
            ++tried;
        }
        allocs -= event.is_alloc ? 1U : 0U;
    }
    return std::nullopt;
}

std::optional<HeapStory> start_from_dump(History& history, const Dump& dump, std::size_t events_before) {
    const DumpedHeap heap = rebuild_heap(dump);
    HeapStory story{heap.settings};
    RangeSet changing;
    std::vector<EarlierBlock> lasting;
    const std::map<Address, Bytes> live = live_after_events(history, events_before);
    auto dumped = heap.blocks.begin();
    for (const StartSegment& segment : heap.state.segments) {
        story.regions.push_back(segment.range);
        changing.add_wall(segment.range.address);
        changing.add(segment.range);
        for (const AddressRange& block : segment.blocks) {
            if (const Bytes requested = dumped++->requested; !live.contains(block.address)) {
                lasting.push_back({block, requested});
                changing.remove(block);
            }
        }
    }
    const auto lies_clear = [&](const AllocatorEvent& event) {
        return changing.holding(event.block.address).value_or(AddressRange{}).contains(event.block);
    };
    if (heap.missing > 0_B || !std::ranges::all_of(history.events, lies_clear)) {
        return std::nullopt;
    }
    history.earlier.insert(history.earlier.end(), lasting.begin(), lasting.end());
    history.unseen = 0_B;
    return story;
}

} // namespace allocsim::xla
