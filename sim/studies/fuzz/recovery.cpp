#include "sim/studies/fuzz/recovery.hpp"

#include "sim/engine/frontier_watch.hpp"
#include <bit>
#include <map>

namespace allocsim {
namespace {

/// Calls `on_refusal(position, placement)` for each request that is refused while no block is live or busy.
template <class OnRefusal>
void visit_refusals_when_empty(const Trace& trace, std::span<const Placement> placements, OnRefusal on_refusal) {
    Timelines timelines(trace.queue_labels.size());
    FrontierWatch<bool> busy(timelines);
    std::vector<bool> is_granted(trace.slot_count);
    std::size_t occupied = 0;
    auto placement = placements.begin();
    for (std::size_t index = 0; index < trace.events.size() && placement != placements.end(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Alloc) {
            if (trace.detail(event).pool != TextId::None) {
                break;
            }
            const Placement& answer = *placement++;
            const Status status = answer.status;
            if (status != Status::Ok && occupied == 0) {
                on_refusal(index, answer);
            }
            is_granted[raw(event.slot())] = status == Status::Ok;
            occupied += status == Status::Ok && !event.failed() ? 1U : 0U;
        } else if (event.op == Op::Free && is_granted[raw(event.slot())]) {
            occupied -= busy.hold(true, trace.frontier(event)) ? 0U : 1U;
        } else if (event.op == Op::Signal && timelines.signal(event.queue, event.value())) {
            busy.advance(event.queue, [&](bool /*item*/) { --occupied; });
        }
    }
}

} // namespace

void empty_heap(Draft& draft, Bytes capacity, Nanos pause) {
    // By block: the queue of one that is live.
    std::vector<std::optional<std::uint64_t>> live;
    std::map<std::uint64_t, QueueValue> latest;
    for (const DraftEvent& event : draft) {
        if (event.op == Op::Alloc) {
            live.push_back(event.failed ? std::nullopt : std::optional{event.queue});
        } else if (event.op == Op::Free) {
            live[event.block].reset();
        }
        for (const DraftPoint point : event.points) {
            latest[point.queue] = std::max(latest[point.queue], point.value);
        }
    }
    Nanos time = draft.empty() ? Nanos{} : draft.back().time;
    std::uint32_t block = 0;
    for (const std::optional<std::uint64_t>& queue : live) {
        if (queue) {
            draft.push_back({.op = Op::Free, .block = block, .queue = *queue, .time = time});
        }
        ++block;
    }
    for (const auto& [queue, value] : latest) {
        draft.push_back({.op = Op::Signal, .queue = queue, .points = {{queue, value}}, .time = time});
    }
    const auto ask = [&](std::uint64_t size) {
        time = Nanos{saturate(Uint128{raw(time)} + raw(pause))};
        draft.push_back({.op = Op::Alloc, .block = block, .size = Bytes{size}, .time = time});
        draft.push_back({.op = Op::Free, .block = block++, .time = time});
    };
    // Ever coarser rounding suits size classes, and ever more room suits headers and guards.
    for (std::uint64_t size = raw(capacity); size > 0; size &= size - 1) {
        ask(size);
    }
    for (std::uint64_t room = raw(capacity) / 8; room >= 16; room /= 16) {
        ask(raw(capacity) - room);
    }
    ask(std::max<std::uint64_t>(std::bit_floor(raw(capacity)) / 4 * 3, 1));
}

std::vector<std::size_t> refusals_when_empty(const Trace& trace, std::span<const Placement> placements) {
    std::optional<std::size_t> least;
    std::optional<std::size_t> last;
    const auto weight = [&](std::size_t position) {
        const Event& request = trace.events[position];
        return std::pair{trace.detail(request).align, request.size()};
    };
    visit_refusals_when_empty(trace, placements, [&](std::size_t position, const Placement& answer) {
        if (answer.status != Status::Rejected && (!least || weight(position) < weight(*least))) {
            least = position;
        }
        if (&answer == &placements.back()) {
            last = position;
        }
    });
    std::vector<std::size_t> refusals;
    if (least) {
        refusals.push_back(*least);
    }
    if (last && last != least) {
        refusals.push_back(*last);
    }
    return refusals;
}

TightFit find_tight_fit(Bytes capacity, Bytes page, const std::function<bool(Bytes, Bytes)>& serves) {
    const Bytes whole = round_down(capacity, page);
    if (whole == 0_B || serves(whole, capacity)) {
        return {whole, capacity};
    }
    // Bit by bit, so that it also finds one for a strategy that takes only round sizes.
    Bytes block;
    for (std::uint64_t bit = std::bit_floor(raw(whole)); bit > 0; bit /= 2) {
        if (const Bytes size = block + Bytes{bit}; size < whole && serves(size, capacity)) {
            block = size;
        }
    }
    if (block == 0_B || serves(block, block)) {
        return {block, block > 0_B ? block : capacity};
    }
    for (Bytes too_small = block; capacity - too_small > 1_B;) {
        const Bytes middle = too_small + Bytes{raw(capacity - too_small) / 2};
        (serves(block, middle) ? capacity : too_small) = middle;
    }
    return {block, capacity};
}

} // namespace allocsim
