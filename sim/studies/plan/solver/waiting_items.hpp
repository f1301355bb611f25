#pragma once

#include "sim/studies/plan/solver/fitting.hpp"

#include <limits>

namespace allocsim::planning {

/// Items that have no offset yet, as a k-d tree over where their spans begin and end.
class WaitingItems {
public:
    /// The order has the items that wait, best first.
    WaitingItems(const Part& part, const Order& order);

    [[nodiscard]] bool empty() const { return nodes_[1].rank == kNone; }
    /// Removes the best of those that lie within the span, and gives its position in the order.
    std::optional<std::uint32_t> take_within(Span room);

    Work work = 0;

private:
    static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

    /// Of the items below it.
    struct Node {
        /// The best one's position in the order, and its span.
        std::uint32_t rank = kNone;
        Span span{};
        std::uint32_t latest_first = 0;
        std::uint32_t earliest_end = kNone;
    };

    static void arrange(std::span<Node> leaves, std::size_t width, bool splits_by_first);
    void sum_up(std::size_t node);
    /// Returns the node that has the best so far, which is `best` unless there is a better one under `node`.
    std::size_t find(std::size_t node, Span room, std::size_t best);

    /// The children of n are 2n and 2n + 1. Node 0 is always empty.
    std::vector<Node> nodes_;
};

} // namespace allocsim::planning
