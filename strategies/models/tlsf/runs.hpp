#pragma once

#include "strategies/models/tlsf/audience.hpp"
#include "strategies/models/tlsf/guards.hpp"
#include "strategies/structures/tiling.hpp"

namespace allocsim::tlsf {

/// A sequence of free blocks. An operation that takes one consumes it.
enum class Run : std::uint32_t { None = 0 };

/// Sequences of free blocks that are joined, reversed, and cut at the first block for some queue, all in logarithmic
/// time. A run is a treap, whose nodes are numbered by their blocks' guards.
class Runs {
public:
    /// A block is wanted if the queue is in its audience, or if it is long enough.
    struct Wish {
        QueueId queue{};
        Bytes long_enough{kMaxUint64};
    };
    struct Split {
        Run before = Run::None;
        Tile found = Tile::None;
        Run after = Run::None;
    };

    explicit Runs(const Timelines& timelines) : timelines_(timelines), nodes_(1) {}

    [[nodiscard]] bool holds(Guard guard) const {
        return raw(guard) < nodes_.size() && nodes_[raw(guard)].tile != Tile::None;
    }

    /// A run of one block.
    Run make(Guard guard, Tile tile, Bytes length, const Audience& audience);
    Run join(Run front, Run back) { return as_root(link(front, back)); }
    Run reversed(Run run);
    /// Takes out the first block that is wanted. If there is none, all are before it.
    Split split(Run run, const Wish& wish);
    /// The block must be in `run`.
    Run erase(Run run, Guard guard);
    void widen(Guard guard, const Audience& audience);

private:
    /// What a wish is held against.
    struct Offer {
        Audience audience;
        Bytes longest;
    };
    struct Node {
        /// Of its subtree, and perhaps of blocks that have left it. A search that it misleads corrects it.
        Offer all;
        Run left = Run::None;
        Run right = Run::None;
        Run parent = Run::None;
        Tile tile = Tile::None;
        /// The subtree has yet to be reversed.
        bool is_flipped = false;
        Offer own;
    };

    Node& at(Run run) { return nodes_[raw(run)]; }
    [[nodiscard]] bool meets(const Offer& offer, const Wish& wish) const;
    Run as_root(Run run);
    /// Passes a pending reversal on to the children.
    Node& open(Run run);
    static void include(Node& node, const Offer& offer);
    void attach(Run parent, Run Node::* side, Run child);
    void sum_up(Node& node);
    Run link(Run front, Run back);
    Split divide(Run run, const Wish& wish);

    const Timelines& timelines_;
    /// That of `Run::None` offers nothing, and takes the writes that fall off a tree.
    std::vector<Node> nodes_;
};

} // namespace allocsim::tlsf
