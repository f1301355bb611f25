#include "sim/engine/adoption.hpp"
#include "strategies/structures/range_map.hpp"

#include <map>

namespace allocsim {
namespace {

std::vector<Range> ranges_from(Address base, std::span<const AddressRange> parts) {
    std::vector<Range> ranges;
    for (const AddressRange& part : parts) {
        ranges.push_back(Range::at(Offset{} + (part.address - base), part.size));
    }
    return ranges;
}

/// Finds the trace's dense numbers for what a start segment spells out.
class DenseNames {
public:
    DenseNames(const Trace& trace, const StartState& start) {
        for (std::size_t queue = 0; queue < trace.queue_labels.size(); ++queue) {
            queues_.emplace(trace.queue_labels[queue], static_cast<QueueId>(queue));
        }
        for (const StartSegment& segment : start.segments) {
            pools_.emplace(segment.pool, TextId::None);
        }
        pools_.erase("");
        for (std::size_t text = 0; text < trace.texts.size() && !pools_.empty(); ++text) {
            if (const auto pool = pools_.find(trace.texts[text]); pool != pools_.end()) {
                pool->second = plain_pool(trace, static_cast<TextId>(text));
            }
        }
    }

    [[nodiscard]] QueueId queue_of(const StartSegment& segment) const { return queues_.at(segment.queue); }
    [[nodiscard]] TextId pool_of(const StartSegment& segment) const {
        return segment.pool.empty() ? TextId::None : pools_.at(segment.pool);
    }

private:
    std::map<std::uint64_t, QueueId> queues_;
    std::map<std::string_view, TextId> pools_;
};

/// Nets the notes of adopted memory against those of what was given back at once, which no run ever held.
void keep_what_is_held(std::vector<Note>& notes) {
    RangeMap<DeviceCall> held;
    for (const Note& note : std::exchange(notes, {})) {
        const auto& call = std::get<DeviceCall>(note.what);
        const Extent extent = Extent::at(call.segment.id, call.offset, call.size);
        if (call.is_adopted) {
            held.insert(extent, call);
        } else {
            held.carve(extent, [](const auto& /*piece*/) { return true; });
        }
    }
    held.visit_all([&](const auto& piece) {
        DeviceCall call = piece.value;
        call.offset = piece.extent.range.start;
        call.size = piece.extent.range.length();
        notes.push_back({before(0), call});
    });
}

std::vector<Placement> adopt_segment(const StartSegment& recorded, Owner owner, PlaybackDevice& device,
                                     Strategy& strategy, std::vector<Note>& notes) {
    const Address base = recorded.range.address;
    const AdoptedSegment adopted{device.adopt(recorded),
                                 owner.queue,
                                 owner.pool,
                                 recorded.is_small,
                                 ranges_from(base, recorded.memory()),
                                 ranges_from(base, recorded.blocks)};
    for (const Range run : adopted.memory) {
        const CallKind kind = adopted.segment.is_mappable ? CallKind::Map : CallKind::Reserve;
        notes.push_back({before(0), DeviceCall{kind, true, adopted.segment, run.start, run.length(), Nanos{}, owner}});
    }
    return strategy.adopt(adopted);
}

/// On a device that is too small for the start state, the allocator would have flushed its cache. The blocks of a
/// segment that does not fit even then are refused.
std::vector<Placement> adopt_tightly(const StartSegment& recorded, Owner owner, PlaybackDevice& device,
                                     Strategy& strategy, std::vector<Note>& notes) {
    if (!recorded.mapped.empty() || device.has_room_for(recorded.range.size)) {
        std::vector<Placement> placements = adopt_segment(recorded, owner, device, strategy, notes);
        strategy.trim();
        if (device.has_room_for(0_B)) {
            return placements;
        }
        for (const Placement& placement : placements) {
            strategy.free(placement.handle, owner.queue, {});
        }
        strategy.trim_pool(owner.pool);
        strategy.trim();
    }
    return {recorded.blocks.size(), Placement::refused(Status::OutOfMemory)};
}

} // namespace

TextId plain_pool(const Trace& trace, TextId pool) {
    return trace.text(pool) == "0" || trace.text(pool) == "[0,0]" ? TextId::None : pool;
}

std::map<TextId, PoolTraits> pool_traits_of(const Trace& trace) {
    std::map<std::string_view, PoolTraits> by_name;
    for (const auto& [pool, traits] : trace.header.facts.pools) {
        by_name[pool] = traits;
    }
    std::map<TextId, PoolTraits> by_id;
    for (std::size_t text = 1; text < trace.texts.size() && !by_name.empty(); ++text) {
        if (const auto pool = by_name.find(trace.texts[text]); pool != by_name.end()) {
            by_id[static_cast<TextId>(text)] = pool->second;
        }
    }
    return by_id;
}

std::vector<Placement> adopt_start_state(const Trace& trace, PlaybackDevice& device, Strategy& strategy,
                                         std::vector<Note>& notes) {
    if (!trace.header.start || trace.header.start->segments.empty()) {
        return {};
    }
    const StartState& start = *trace.header.start;
    std::vector<std::pair<const StartSegment*, std::size_t>> oldest_first;
    oldest_first.reserve(start.segments.size());
    std::size_t blocks = 0;
    for (const StartSegment& segment : start.segments) {
        oldest_first.emplace_back(&segment, std::exchange(blocks, blocks + segment.blocks.size()));
    }
    std::ranges::stable_sort(oldest_first, {}, [](const auto& entry) { return entry.first->order; });

    const DenseNames names(trace, start);
    std::vector<Placement> placements(blocks);
    const bool is_tight = !device.is_exact() && !device.has_room_for(start.reserved());
    for (const auto& [recorded, first_block] : oldest_first) {
        const Owner owner{names.queue_of(*recorded), names.pool_of(*recorded)};
        std::ranges::copy((is_tight ? adopt_tightly : adopt_segment)(*recorded, owner, device, strategy, notes),
                          placements.begin() + static_cast<std::ptrdiff_t>(first_block));
    }
    if (is_tight) {
        keep_what_is_held(notes);
    }

    return placements;
}

} // namespace allocsim
