#pragma once

#include "strategies/interface/device.hpp"
#include "strategies/interface/range.hpp"
#include "traces/base/containers/sorted_map.hpp"

namespace allocsim {

/// Bytes of one segment. Analyses never go by address, since address reservations may overlap.
struct Extent {
    SegmentId segment{};
    Range range;

    /// Saturates, so that a wild placement cannot wrap into a valid one.
    static Extent at(SegmentId segment, Offset offset, Bytes length) {
        return {segment, {offset, Offset{saturate(Uint128{raw(offset)} + raw(length))}}};
    }

    [[nodiscard]] Uint128 start_key() const { return two_part_key(raw(segment), raw(range.start)); }
    [[nodiscard]] Uint128 end_key() const { return two_part_key(raw(segment), raw(range.end)); }
};

/// Disjoint extents, each with a value.
template <class Value>
class RangeMap {
    struct Item {
        Offset end{};
        Value value{};
    };
    using Map = SortedMap<Uint128, Item>;
    using Cursor = typename Map::Cursor;

public:
    struct Entry {
        Extent extent;
        Value value;
    };

    [[nodiscard]] bool empty() const { return map_.empty(); }

    /// The extent must overlap no other. An empty one is ignored.
    void insert(const Extent& extent, const Value& value) {
        if (!extent.range.empty()) {
            map_.insert(extent.start_key(), {extent.range.end, value});
        }
    }

    /// Inserts an extent unless it is empty or overlaps another.
    bool try_insert(const Extent& extent, const Value& value) {
        const auto gap = map_.locate(extent.start_key());
        if (extent.range.empty() || first_overlap(gap, extent)) {
            return false;
        }
        map_.insert(gap, extent.start_key(), {extent.range.end, value});
        return true;
    }

    /// Removes the entry that has this start and this value, if there is one, and returns its extent.
    std::optional<Extent> take(SegmentId segment, Offset start, const Value& value) {
        const Uint128 key = two_part_key(raw(segment), raw(start));
        const Cursor at = map_.locate(key).after();
        if (!at || at.key() != key || at.value().value != value) {
            return std::nullopt;
        }
        const Extent extent = entry_at(at).extent;
        map_.erase(at);
        return extent;
    }

    /// Calls `visitor(entry)` on the entries that overlap `extent`, lowest first, while it returns true.
    template <class Visitor>
    void visit(const Extent& extent, Visitor visitor) const {
        Cursor at = first_overlap(map_.locate(extent.start_key()), extent);
        while (at && at.key() < extent.end_key() && visitor(entry_at(at))) {
            at = at.next();
        }
    }

    template <class Visitor>
    void visit_all(Visitor visitor) const {
        for (Cursor at = map_.first(); at; at = at.next()) {
            visitor(entry_at(at));
        }
    }

    /// Offers each overlapping entry, cut down to `extent`, to `takes(piece)`, and removes the pieces that it takes.
    template <class Takes>
    void carve(Extent extent, Takes takes) {
        while (!extent.range.empty()) {
            const Cursor at = first_overlap(map_.locate(extent.start_key()), extent);
            if (!at) {
                return;
            }
            const auto [whole, value] = entry_at(at);
            const Range piece{std::max(whole.range.start, extent.range.start),
                              std::min(whole.range.end, extent.range.end)};
            const Cursor next = at.next();
            const bool is_last = !next || next.key() >= extent.end_key();
            if (takes(Entry{{whole.segment, piece}, value})) {
                map_.erase(at);
                insert({whole.segment, {whole.range.start, piece.start}}, value);
                insert({whole.segment, {piece.end, whole.range.end}}, value);
            }
            extent.range.start = is_last ? extent.range.end : piece.end;
        }
    }

private:
    static Entry entry_at(Cursor at) {
        const SegmentId segment{static_cast<std::uint32_t>(major_part(at.key()))};
        return {{segment, {Offset{minor_part(at.key())}, at.value().end}}, at.value().value};
    }

    static Cursor first_overlap(typename Map::Gap gap, const Extent& extent) {
        if (extent.range.empty()) {
            return {};
        }
        if (const Cursor below = gap.before(); below && entry_at(below).extent.end_key() > extent.start_key()) {
            return below;
        }
        const Cursor above = gap.after();
        return above && above.key() < extent.end_key() ? above : Cursor{};
    }

    Map map_;
};

} // namespace allocsim
