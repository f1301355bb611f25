#pragma once

#include "strategies/structures/range.hpp"
#include "strategies/structures/sorted_map.hpp"

namespace allocsim {

/// The lowest hole whose own start is aligned.
struct FirstFit {
    using Key = std::uint64_t;

    static Key key(Range hole) { return raw(hole.start); }
    static Offset start(Key key) { return Offset{key}; }
    static Bytes room(Range hole, Bytes align) { return is_multiple(hole.start, align) ? hole.length() : 0_B; }
};

/// The smallest hole that has room after padding, and the lowest among equals.
struct BestFit {
    using Key = Uint128;

    static Key key(Range hole) { return two_part_key(raw(hole.length()), raw(hole.start)); }
    static Offset start(Key key) { return Offset{minor_part(key)}; }
    static Bytes room(Range hole, Bytes align) { return saturating_sub(hole.length(), padding_for(hole.start, align)); }
};

/// Free ranges that never touch, searched by a `Fit` rule in logarithmic time. Each alignment that is asked for
/// gets its own index of the room in each hole, so holes that only look large enough are never visited.
template <class Fit>
class HoleSet {
public:
    /// Takes out the whole hole that the rule picks for a positive size.
    std::optional<Range> take(Bytes size, Bytes align) {
        const std::optional<Offset> start = search(size, align);
        if (!start) {
            return std::nullopt;
        }
        return remove(ends_.find(raw(*start)));
    }

    /// Takes out the holes that touch `range`, and returns all of it as one.
    Range absorb_neighbours(Range range) {
        const auto gap = ends_.locate(raw(range.end));
        Cursor below = gap.before();
        const bool joins_below = below && below.value() == range.start;
        if (joins_below) {
            range.start = Offset{below.key()};
        }
        if (const Cursor above = gap.after(); above && above.key() == raw(range.end)) {
            range.end = remove(above).end;
            below = joins_below ? ends_.find(raw(range.start)) : below;
        }
        if (joins_below) {
            remove(below);
        }
        return range;
    }

    /// The range must touch no hole. An empty one is ignored.
    void add(Range hole) {
        if (hole.empty()) {
            return;
        }
        ends_.insert(raw(hole.start), hole.end);
        for (Index& index : indexes_) {
            index.add(hole);
        }
    }

private:
    /// Each index slows every change, so further alignments are served by a scan.
    static constexpr std::size_t kMaxIndexes = 32;

    using Cursor = typename SortedMap<std::uint64_t, Offset>::Cursor;

    struct Index {
        Bytes align;
        SortedMap<typename Fit::Key, Bytes, Weighted::Yes> rooms{};

        void add(Range hole) {
            if (const Bytes room = Fit::room(hole, align); room > 0_B) {
                rooms.insert(Fit::key(hole), room);
            }
        }
    };

    static Range range_at(Cursor hole) { return {Offset{hole.key()}, hole.value()}; }

    Range remove(Cursor at) {
        const Range hole = range_at(at);
        ends_.erase(at);
        for (Index& index : indexes_) {
            if (Fit::room(hole, index.align) > 0_B) {
                index.rooms.erase(index.rooms.find(Fit::key(hole)));
            }
        }
        return hole;
    }

    const Index* index_for(Bytes align) {
        if (const auto known = std::ranges::find(indexes_, align, &Index::align); known != indexes_.end()) {
            return &*known;
        }
        if (indexes_.size() == kMaxIndexes) {
            return nullptr;
        }
        Index& index = indexes_.emplace_back(Index{align});
        for (Cursor hole = ends_.first(); hole; hole = hole.next()) {
            index.add(range_at(hole));
        }
        return &index;
    }

    std::optional<Offset> search(Bytes size, Bytes align) {
        if (const Index* index = index_for(align)) {
            const auto found = index->rooms.first_at_least(size);
            return found ? std::optional{Fit::start(found.key())} : std::nullopt;
        }
        std::optional<Range> best;
        for (Cursor at = ends_.first(); at; at = at.next()) {
            const Range hole = range_at(at);
            if (Fit::room(hole, align) >= size && (!best || Fit::key(hole) < Fit::key(*best))) {
                best = hole;
            }
        }
        return best ? std::optional{best->start} : std::nullopt;
    }

    /// Each hole's end, by its start.
    SortedMap<std::uint64_t, Offset> ends_;
    std::vector<Index> indexes_;
};

} // namespace allocsim
