#include "sim/engine/adoption.hpp"

#include <map>

namespace allocsim {
namespace {

/// No recording says in which order its first segments were obtained. Drivers mostly keep to one direction, which
/// later growth shows; without that, low addresses are a driver's that goes upwards.
bool addresses_rise(const Trace& trace, const StartState& start) {
    constexpr Address kLowestFalling{std::uint64_t{1} << 44U};
    std::int64_t rises = 0;
    std::optional<Address> last;
    for (const Event& event : trace.events) {
        if (event.op == Op::Driver && event.call() == DriverCall::Reserve) {
            const Address address = trace.recorded_call(event).range.address;
            rises += last ? (address > *last ? 1 : 0) - (address < *last ? 1 : 0) : 0;
            last = address;
        }
    }
    return rises != 0 ? rises > 0 : start.segments.front().range.address < kLowestFalling;
}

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
    std::size_t blocks = 0;
    for (const StartSegment& segment : start.segments) {
        oldest_first.emplace_back(&segment, std::exchange(blocks, blocks + segment.blocks.size()));
    }
    std::ranges::stable_sort(oldest_first, {}, [rises = addresses_rise(trace, start)](const auto& entry) {
        return rises ? raw(entry.first->range.address) : ~raw(entry.first->range.address);
    });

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
