#include "sim/studies/fuzz/edits.hpp"

#include <bit>
#include <map>

namespace allocsim {
namespace {

template <class Predicate>
void erase_in(Draft& draft, Stretch stretch, Predicate goes) {
    const auto end = draft.begin() + static_cast<std::ptrdiff_t>(stretch.to);
    draft.erase(std::remove_if(draft.begin() + static_cast<std::ptrdiff_t>(stretch.from), end, goes), end);
}

std::span<DraftEvent> events_in(Draft& draft, Stretch stretch) {
    return std::span(draft).subspan(stretch.from, stretch.to - stretch.from);
}

/// By block.
std::vector<bool> freed_blocks(const Draft& draft) {
    std::vector<bool> is_freed(draft.size());
    for (const DraftEvent& event : draft) {
        if (event.op == Op::Free) {
            is_freed[event.block] = true;
        }
    }
    return is_freed;
}

/// How many bits lie from its highest one to its lowest, and then its size.
std::pair<int, std::uint64_t> complexity_of(std::uint64_t number) {
    return {number == 0 ? 0 : 64 - std::countl_zero(number) - std::countr_zero(number), number};
}

} // namespace

void drop_transients(Draft& draft, Stretch stretch) {
    const std::vector<bool> is_freed = freed_blocks(draft);
    erase_in(draft, stretch, [&](const DraftEvent& event) { return event.op == Op::Alloc && is_freed[event.block]; });
}

void drop_all_but_frees(Draft& draft, Stretch stretch) {
    erase_in(draft, stretch, [](const DraftEvent& event) { return event.op != Op::Free; });
}

void drop_frees(Draft& draft, Stretch stretch) {
    erase_in(draft, stretch, [](const DraftEvent& event) { return event.op == Op::Free; });
}

void merge_survivors(Draft& draft, Stretch stretch) {
    const std::vector<bool> is_freed = freed_blocks(draft);
    // The last event is the request that fails.
    stretch.to = std::max(stretch.from, std::min(stretch.to, draft.size() - 1));
    const auto survives = [&](const DraftEvent& event) {
        return event.op == Op::Alloc && !event.failed && !is_freed[event.block];
    };
    const std::span<DraftEvent> events = events_in(draft, stretch);
    const auto first = std::ranges::find_if(events, survives);
    if (first == events.end()) {
        return;
    }
    for (const DraftEvent& event : std::span(first + 1, events.end())) {
        first->size = saturating_add(first->size, survives(event) ? event.size : 0_B);
    }
    erase_in(draft, {stretch.from + static_cast<std::size_t>(first - events.begin()) + 1, stretch.to}, survives);
}

void make_plain(Draft& draft, Stretch stretch) {
    for (DraftEvent& event : events_in(draft, stretch)) {
        event.align = 1_B;
        event.pool = 0;
        event.failed = false;
        if (event.op == Op::Free) {
            event.points.clear();
        }
    }
}

void merge_allocs(Draft& draft, std::size_t gone, std::size_t kept) {
    draft[kept].size = saturating_add(draft[kept].size, draft[gone].size);
    draft.erase(draft.begin() + static_cast<std::ptrdiff_t>(gone));
}

void rename_queue(Draft& draft, std::uint64_t from, std::uint64_t to) {
    for (DraftEvent& event : draft) {
        event.queue = event.queue == from ? to : event.queue;
        for (DraftPoint& point : event.points) {
            point.queue = point.queue == from ? to : point.queue;
        }
    }
}

void compact_values(Draft& draft) {
    std::map<std::pair<std::uint64_t, QueueValue>, QueueValue> compact;
    for (const DraftEvent& event : draft) {
        for (const DraftPoint point : event.points) {
            compact[{point.queue, point.value}];
        }
    }
    std::map<std::uint64_t, std::uint64_t> counts;
    for (auto& [point, value] : compact) {
        value = QueueValue{point.second == QueueValue{} ? 0 : ++counts[point.first]};
    }
    for (DraftEvent& event : draft) {
        for (DraftPoint& point : event.points) {
            point.value = compact[{point.queue, point.value}];
        }
    }
}

std::vector<std::uint64_t> simpler_numbers(std::uint64_t number) {
    std::vector<std::uint64_t> numbers;
    for (std::uint64_t power = 1; power != 0 && power <= number; power <<= 1U) {
        const std::uint64_t rounded_down = number - number % power;
        numbers.insert(numbers.end(), {power, rounded_down, rounded_down + power});
    }
    numbers.insert(numbers.end(), {3, number / 2});
    std::erase_if(numbers,
                  [&](std::uint64_t other) { return other == 0 || complexity_of(other) >= complexity_of(number); });
    std::ranges::sort(numbers, {}, complexity_of);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return numbers;
}

} // namespace allocsim
