#include "sim/studies/plan/solver/waiting_items.hpp"

#include <bit>

namespace allocsim::planning {

WaitingItems::WaitingItems(const Part& part, const Order& order) : nodes_(2 * std::bit_ceil(order.size())) {
    const std::size_t width = nodes_.size() / 2;
    for (std::uint32_t rank = 0; rank < order.size(); ++rank) {
        const Span span = part.items[order[rank]].span;
        nodes_[width + rank] = {rank, span, span.first, span.end};
    }
    arrange(std::span(nodes_).subspan(width, order.size()), width, false);
    for (std::size_t node = width - 1; node > 0; --node) {
        sum_up(node);
    }
}

std::optional<std::uint32_t> WaitingItems::take_within(Span room) {
    std::size_t node = find(1, room, 0);
    if (node == 0) {
        return std::nullopt;
    }
    const std::uint32_t rank = nodes_[node].rank;
    while (2 * node < nodes_.size()) {
        node = 2 * node + (nodes_[2 * node].rank == rank ? 0 : 1);
    }
    nodes_[node] = {};
    for (node /= 2; node > 0; node /= 2) {
        sum_up(node);
    }
    return rank;
}

/// Ranks break ties, so that every standard library makes the same tree.
void WaitingItems::arrange(std::span<Node> leaves, std::size_t width, bool splits_by_first) {
    if (leaves.size() < 2) {
        return;
    }
    const std::span<Node> lower = leaves.first(std::min(width / 2, leaves.size()));
    std::ranges::nth_element(leaves, lower.end(), {}, [&](const Node& leaf) {
        return std::uint64_t{splits_by_first ? leaf.span.first : leaf.span.end} << 32U | leaf.rank;
    });
    arrange(lower, width / 2, !splits_by_first);
    arrange(leaves.subspan(lower.size()), width / 2, !splits_by_first);
}

void WaitingItems::sum_up(std::size_t node) {
    const Node& left = nodes_[2 * node];
    const Node& right = nodes_[2 * node + 1];
    const Node& better = left.rank < right.rank ? left : right;
    nodes_[node] = {better.rank, better.span, std::max(left.latest_first, right.latest_first),
                    std::min(left.earliest_end, right.earliest_end)};
}

std::size_t WaitingItems::find(std::size_t node, Span room, std::size_t best) {
    work += 4;
    const Node& below = nodes_[node];
    if (below.rank >= nodes_[best].rank || below.latest_first < room.first || below.earliest_end > room.end) {
        return best;
    }
    if (room.hull(below.span) == room) {
        return node;
    }
    const std::size_t better = 2 * node + (nodes_[2 * node].rank == below.rank ? 0 : 1);
    return find(better ^ 1U, room, find(better, room, best));
}

} // namespace allocsim::planning
