#pragma once

#include "strategies/structures/range_map.hpp"
#include "traces/base/containers/branchless.hpp"
#include "traces/base/containers/int_map.hpp"
#include "traces/base/containers/prefetch.hpp"

namespace allocsim {

/// Disjoint extents that are not empty, one at most for each slot, in a list by segment and offset.
///
/// A block nearly always starts where a hole does, so a table of guesses at what lies below each hole finds its place
/// with no search. A guess is checked before use. Any other place is found from an index of every few extents.
class LiveRanges {
public:
    explicit LiveRanges(std::size_t slot_count);

    /// Inserts the extent unless it overlaps another.
    bool try_insert(Slot slot, const Extent& extent) {
        Link below = guess(extent.segment, extent.range.start);
        if (!fits_above(below, extent)) [[unlikely]] {
            below = last_below(extent.start_key());
            if (!fits_above(below, extent)) {
                return false;
            }
        }
        const Link link = link_of(slot);
        const Link above = std::exchange(node(below).above, link);
        node(above).below = link;
        node(link) = {extent.range, extent.segment, below, above};
        guesses_[guess_at(extent.segment, extent.range.end)] = link;
        return true;
    }

    /// The slot must have an extent.
    void erase(Slot slot) {
        Node& gone = node(link_of(slot));
        if (gone.is_indexed) [[unlikely]] {
            index_.erase(gone.start_key());
        }
        Node& below = node(gone.below);
        below.above = gone.above;
        node(gone.above).below = gone.below;
        const Offset hole{only_if(below.segment == gone.segment, raw(below.range.end))};
        guesses_[guess_at(gone.segment, hole)] = gone.below;
        gone = {};
    }

    /// Calls `visitor(slot)` for the extents that overlap `extent`, lowest first, while it returns true.
    template <class Visitor>
    void visit(const Extent& extent, Visitor visitor) {
        if (extent.range.empty()) {
            return;
        }
        Link at = last_below(extent.start_key());
        if (node(at).end_key() <= extent.start_key()) {
            at = node(at).above;
        }
        while (node(at).start_key() < extent.end_key() && visitor(Slot{raw(at) - kEnds})) {
            at = node(at).above;
        }
    }

    // Each step towards what an erasure or an insertion needs should come a few calls after the one before it.
    void prefetch(Slot slot) const { prefetch_object(node(link_of(slot))); }
    void prefetch_below(Slot slot) const { prefetch_object(node(node(link_of(slot)).below)); }
    void prefetch_guess(SegmentId segment, Offset start) const { prefetch_object(guess(segment, start)); }
    void prefetch_guessed(SegmentId segment, Offset start) const { prefetch_object(node(guess(segment, start))); }
    void prefetch_above_guessed(SegmentId segment, Offset start) const {
        prefetch_object(node(node(guess(segment, start)).above));
    }

private:
    /// A node: one of the list's two ends, or a slot's.
    enum class Link : std::uint32_t { First, Last };
    static constexpr std::uint32_t kEnds = 2;

    /// One that is not in the list lies above all that can be inserted, so that it is never a right guess.
    struct alignas(32) Node {
        Range range{Offset{kMaxUint64}, Offset{kMaxUint64}};
        SegmentId segment = SegmentId::None;
        Link below = Link::First;
        Link above = Link::Last;
        bool is_indexed = false;

        [[nodiscard]] Uint128 start_key() const { return Extent{segment, range}.start_key(); }
        [[nodiscard]] Uint128 end_key() const { return Extent{segment, range}.end_key(); }
    };

    static Link link_of(Slot slot) { return Link{raw(slot) + kEnds}; }
    Node& node(Link link) { return nodes_[raw(link)]; }
    [[nodiscard]] const Node& node(Link link) const { return nodes_[raw(link)]; }

    [[nodiscard]] std::size_t guess_at(SegmentId segment, Offset offset) const {
        return hash_of_int(raw(offset) + raw(segment)) >> guess_shift_;
    }

    [[nodiscard]] const Link& guess(SegmentId segment, Offset start) const {
        return guesses_[guess_at(segment, start)];
    }

    [[nodiscard]] bool fits_above(Link below, const Extent& extent) const {
        return both(node(below).end_key() <= extent.start_key(),
                    extent.end_key() <= node(node(below).above).start_key());
    }

    /// The last node that starts below the key, or the first. It adds to the index as it walks.
    [[gnu::noinline]] Link last_below(Uint128 key);

    std::vector<Node> nodes_;
    /// By `guess_at`.
    std::vector<Link> guesses_;
    unsigned guess_shift_;
    /// By start.
    SortedMap<Uint128, Link> index_;
};

} // namespace allocsim
