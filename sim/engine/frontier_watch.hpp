#pragma once

#include "strategies/structures/pool.hpp"
#include "traces/model/timelines.hpp"

#include <functional>
#include <queue>

namespace allocsim {

/// Keeps items until their frontiers have been signalled. An item waits on one entry at a time,
/// so a signal costs in proportion to what it advances, not to what is waiting.
template <class Item>
class FrontierWatch {
public:
    explicit FrontierWatch(const Timelines& timelines) : timelines_(timelines), waiting_(timelines.size()) {}

    [[nodiscard]] bool empty() const { return held_.size() == 0; }

    /// Keeps the item and returns true, unless there is nothing to wait for. Entries on `exempt` do not count.
    bool hold(const Item& item, Frontier frontier, std::optional<QueueId> exempt = std::nullopt) {
        frontier = skip_reached(frontier, exempt);
        if (!frontier.empty()) {
            await(held_.add({item, frontier, exempt, holds_++}));
        }
        return !frontier.empty();
    }

    /// Call after `queue` has advanced. Delivers the items that are complete now, in the order they were held.
    template <class Deliver>
    void advance(QueueId queue, Deliver deliver) {
        ready_.clear();
        for (Waiters& waiters = waiting_[raw(queue)];
             !waiters.empty() && timelines_.is_signalled({queue, waiters.top().first});) {
            const std::uint32_t index = waiters.top().second;
            waiters.pop();
            Held& held = held_[index];
            held.rest = skip_reached(held.rest, held.exempt);
            if (held.rest.empty()) {
                ready_.emplace_back(held.order, index);
            } else {
                await(index);
            }
        }
        std::ranges::sort(ready_);
        for (const auto& [order, index] : ready_) {
            deliver(held_.remove(index).item);
        }
    }

private:
    struct Held {
        Item item{};
        Frontier rest;
        std::optional<QueueId> exempt;
        std::uint32_t order = 0;
    };
    using Waiter = std::pair<QueueValue, std::uint32_t>;
    using Waiters = std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>>;

    [[nodiscard]] Frontier skip_reached(Frontier frontier, std::optional<QueueId> exempt) const {
        while (!frontier.empty() &&
               (timelines_.is_signalled(frontier[0]) || (exempt && timelines_.is_on(frontier[0], *exempt)))) {
            frontier = frontier.subspan(1);
        }
        return frontier;
    }

    void await(std::uint32_t index) {
        const FrontierEntry entry = held_[index].rest[0];
        waiting_[raw(entry.queue)].emplace(entry.value, index);
    }

    const Timelines& timelines_;
    Pool<Held> held_;
    /// By queue.
    std::vector<Waiters> waiting_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ready_;
    std::uint32_t holds_ = 0;
};

} // namespace allocsim
