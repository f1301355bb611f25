#include "strategies/models/tlsf/parking.hpp"

namespace allocsim::tlsf {
namespace {

constexpr QueueValue kLastValue{kMaxUint64};
constexpr std::uint32_t kLastItem = std::numeric_limits<std::uint32_t>::max();

Uint128 key_of(FrontierEntry entry, std::uint32_t item = 0) {
    return (two_part_key(raw(entry.queue), raw(entry.value)) << 32U) | item;
}

/// Calls `visitor` on the items at the entry's timeline with values from the entry's to `last`, while it returns true.
template <class Item, class Visitor>
void visit_from(const SortedMap<Uint128, Item>& items, FrontierEntry first, QueueValue last, Visitor visitor) {
    const Uint128 last_key = key_of({first.queue, last}, kLastItem);
    auto at = items.locate(key_of(first)).after();
    while (at && at.key() <= last_key && visitor(at.value())) {
        at = at.next();
    }
}

/// A copy, since the caller changes the map.
std::vector<Guard> guards_from(const SortedMap<Uint128, Guard>& watched, FrontierEntry first, QueueValue last) {
    std::vector<Guard> guards;
    visit_from(watched, first, last, [&](Guard guard) {
        guards.push_back(guard);
        return true;
    });
    return guards;
}

std::optional<Guard> take_reached(SortedMap<Uint128, Guard>& watched, FrontierEntry reached) {
    if (watched.empty()) {
        return std::nullopt;
    }
    const auto at = watched.locate(key_of({reached.queue, QueueValue{}})).after();
    if (!at || at.key() > key_of(reached, kLastItem)) {
        return std::nullopt;
    }
    const Guard guard = at.value();
    watched.erase(at);
    return guard;
}

} // namespace

Run Parking::park(Guard guard, Tile tile, Bytes length, bool is_for_everyone) {
    const auto [audience, needs_watch] = is_for_everyone ? Survey{Audience::everyone()} : survey(guard);
    if (needs_watch) {
        watch(guard);
    }
    return runs_.make(guard, tile, length, audience);
}

void Parking::watch(Guard guard) {
    const Guards::Bar bar = guards_.bar_of(guard);
    for (const FrontierEntry entry : bar.entries) {
        if (!timelines_.is_signalled(entry)) {
            watch_list(bar).insert(key_of(entry, raw(guard)), guard);
        }
    }
}

void Parking::forget(Guard guard) {
    const Guards::Bar bar = guards_.bar_of(guard);
    for (const FrontierEntry entry : bar.entries) {
        const Uint128 key = key_of(entry, raw(guard));
        if (const auto at = watch_list(bar).locate(key).after(); at && at.key() == key) {
            watch_list(bar).erase(at);
        }
    }
}

void Parking::signalled(FrontierEntry reached) {
    while (const std::optional<Guard> guard = take_reached(watched_, reached)) {
        review(*guard);
    }
    while (const std::optional<Guard> guard = take_reached(tainted_, reached)) {
        review(*guard);
        watch(*guard);
    }
}

void Parking::waits(QueueId queue, FrontierEntry awaited) {
    if (timelines_.is_signalled(awaited) || timelines_.is_on(awaited, queue)) {
        return;
    }
    const auto [highest, is_first] = highest_waits_.emplace((std::uint64_t{raw(queue)} << 32U) | raw(awaited.queue));
    const QueueValue earlier = *highest;
    if (awaited.value <= earlier) {
        return;
    }
    *highest = awaited.value;
    if (!is_first) {
        waiters_.erase(key_of({awaited.queue, earlier}, raw(queue)));
    }
    waiters_.insert(key_of(awaited, raw(queue)), queue);

    for (const Guard guard : guards_from(watched_, {awaited.queue, QueueValue{raw(earlier) + 1}}, awaited.value)) {
        if (count_busy(guards_.bar_of(guard).entries) == 1) {
            review(guard);
        } else if (guards_.admits(guard, queue)) {
            runs_.widen(guard, Audience::only(queue));
        }
    }
}

void Parking::review(Guard guard) {
    const auto [audience, needs_watch] = survey(guard);
    runs_.widen(guard, audience);
    if (!needs_watch) {
        forget(guard);
    }
}

Parking::Survey Parking::survey(Guard guard) {
    const Guards::Bar bar = guards_.bar_of(guard);
    if (bar.is_taint) {
        return {Audience{}, true};
    }
    // Whoever may use the block is past this entry, so the fewer there are the better.
    FrontierEntry narrowest;
    std::size_t fewest_waiters = kManyWaiters;
    for (const FrontierEntry entry : bar.entries) {
        if (!timelines_.is_signalled(entry)) {
            if (const std::size_t waiters = count_waiters(entry); waiters <= fewest_waiters) {
                narrowest = entry;
                fewest_waiters = waiters;
            }
        }
    }
    const std::size_t busy = count_busy(bar.entries);
    if (busy == 0) {
        return {Audience::everyone()};
    }
    if (busy == 1 && (fewest_waiters == kManyWaiters || is_among_few(narrowest.queue))) {
        return {Audience::past(narrowest)};
    }
    Audience audience;
    const auto consider = [&](QueueId queue) {
        if (timelines_.is_safe(bar.entries, queue)) {
            audience.add(Audience::only(queue));
        }
        return true;
    };
    // A retire lag's twin belongs to its queue.
    consider(QueueId{static_cast<std::uint32_t>(raw(narrowest.queue) % (timelines_.size() / 2))});
    visit_from(waiters_, narrowest, kLastValue, consider);
    return {std::move(audience), true};
}

/// The first timelines to ask are the few.
bool Parking::is_among_few(QueueId timeline) {
    if (std::ranges::find(few_timelines_, timeline) != few_timelines_.end()) {
        return true;
    }
    if (few_timelines_.size() == kFewTimelines) {
        return false;
    }
    few_timelines_.push_back(timeline);
    return true;
}

std::size_t Parking::count_waiters(FrontierEntry entry) const {
    std::size_t count = 0;
    visit_from(waiters_, entry, kLastValue, [&](QueueId /*waiter*/) { return ++count < kManyWaiters; });
    return count;
}

std::size_t Parking::count_busy(Frontier frontier) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(frontier, [this](FrontierEntry entry) { return !timelines_.is_signalled(entry); }));
}

} // namespace allocsim::tlsf
