#include "traces/formats/xla/profile/history.hpp"

#include "traces/formats/xla/profile/range_set.hpp"

namespace allocsim::xla {
namespace {

/// Threads may stamp their events with the same time. The live bytes then tell the order. Returns the places where
/// no event continues from the last.
std::size_t put_in_order(std::span<AllocatorEvent> events) {
    constexpr std::size_t kLongestTie = 64;
    std::ranges::stable_sort(events, {}, &AllocatorEvent::time);
    std::size_t gaps = 0;
    for (std::size_t index = 1; index < events.size(); ++index) {
        const std::span<AllocatorEvent> rest = events.subspan(index, std::min(kLongestTie, events.size() - index));
        const auto next = std::ranges::find_if(rest, [&](const AllocatorEvent& event) {
            return event.time != rest.front().time || event.live_before() == events[index - 1].live_after;
        });
        if (next != rest.end() && next->time == rest.front().time) {
            std::rotate(rest.begin(), next, next + 1);
        } else {
            ++gaps;
        }
    }
    return gaps;
}

/// Pairs frees with allocs, and mends what lost events leave.
class HistoryMender {
public:
    explicit HistoryMender(History& history) : history_(history) {}

    void take(AllocatorEvent event) {
        if (event.is_alloc) {
            take_alloc(event);
        } else if (const auto block = live_.find(event.block.address); block != live_.end()) {
            event.block.size = block->second - block->first;
            live_.erase(block);
        } else if (!history_.is_whole && !touched_.overlaps(event.block)) {
            history_.earlier.push_back({event.block, event.requested});
        } else {
            return;
        }
        if (!history_.is_whole) {
            touched_.add(event.block);
        }
        history_.events.push_back(event);
    }

    /// A block lies against the neighbour on the side that it was cut from, and only by chance against the other.
    [[nodiscard]] bool fills_downwards() const { return against_upper_ > 2 * against_lower_; }

private:
    void take_alloc(const AllocatorEvent& event) {
        auto above = live_.lower_bound(event.block.end());
        while (above != live_.begin() && std::prev(above)->second > event.block.address) {
            const auto [start, end] = *std::prev(above);
            history_.events.push_back({.time = event.time,
                                       .block = {start, end - start},
                                       .requested = {},
                                       .live_after = Bytes{kMaxUint64},
                                       .fragmentation = std::numeric_limits<float>::quiet_NaN()});
            above = live_.erase(std::prev(above));
        }
        const bool touches_lower = above != live_.begin() && std::prev(above)->second == event.block.address;
        const bool touches_upper = above != live_.end() && above->first == event.block.end();
        against_lower_ += touches_lower && !touches_upper ? 1U : 0U;
        against_upper_ += touches_upper && !touches_lower ? 1U : 0U;
        live_.emplace_hint(above, event.block.address, event.block.end());
    }

    History& history_;
    /// Each block's end, by its start.
    std::map<Address, Address> live_;
    RangeSet touched_;
    std::size_t against_lower_ = 0;
    std::size_t against_upper_ = 0;
};

} // namespace

History make_history(AllocatorEvents recorded) {
    History history;
    history.limit = recorded.limit;
    history.gaps = put_in_order(recorded.events.values());
    const AllocatorEvent& first = recorded.events[0];
    history.earlier_peak = recorded.first_peak > first.live_after ? recorded.first_peak : 0_B;
    history.is_whole = first.is_alloc && first.live_before() == 0_B && history.earlier_peak == 0_B;
    history.events.reserve(recorded.events.size());
    HistoryMender mender(history);
    for (const AllocatorEvent& event : recorded.events) {
        mender.take(event);
    }
    history.fills_downwards = mender.fills_downwards();
    history.unseen = std::min(first.live_before(), history.limit);
    for (const EarlierBlock& earlier : history.earlier) {
        history.unseen = saturating_sub(history.unseen, earlier.block.size);
    }
    return history;
}

void mirror(History& history) {
    for (AllocatorEvent& event : history.events.values()) {
        event.block = mirrored(event.block);
    }
    for (EarlierBlock& earlier : history.earlier) {
        earlier.block = mirrored(earlier.block);
    }
}

} // namespace allocsim::xla
