#include "sim/engine/adoption.hpp"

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

} // namespace

TextId plain_pool(const Trace& trace, TextId pool) {
    return trace.text(pool) == "0" || trace.text(pool) == "[0,0]" ? TextId::None : pool;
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
    for (const auto& [recorded, first_block] : oldest_first) {
        const Address base = recorded->range.address;
        const AdoptedSegment adopted{device.adopt(*recorded),
                                     names.queue_of(*recorded),
                                     names.pool_of(*recorded),
                                     recorded->is_small,
                                     ranges_from(base, recorded->memory()),
                                     ranges_from(base, recorded->blocks)};
        for (const Range run : adopted.memory) {
            const CallKind kind = adopted.segment.is_mappable ? CallKind::Map : CallKind::Reserve;
            notes.push_back({before(0), DeviceCall{kind, true, adopted.segment, run.start, run.length(), Nanos{}}});
        }
        std::ranges::copy(strategy.adopt(adopted), placements.begin() + static_cast<std::ptrdiff_t>(first_block));
    }
    return placements;
}

} // namespace allocsim
