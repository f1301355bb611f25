#pragma once

#include "strategies/structures/tiling.hpp"
#include "traces/base/containers/sorted_map.hpp"

namespace allocsim {

/// The lowest hole whose own start is aligned.
struct FirstFit {
    static std::uint64_t rank(Range hole) { return raw(hole.start); }
    static Bytes room(Range hole, Bytes align) { return is_multiple(hole.start, align) ? hole.length() : 0_B; }
};

/// The smallest hole that has room after padding, and the lowest among equals.
struct BestFit {
    static Uint128 rank(Range hole) { return two_part_key(raw(hole.length()), raw(hole.start)); }
    static Bytes room(Range hole, Bytes align) { return aligned_room(hole, align); }
};

struct HoleFlag {
    bool is_hole = false;
};

/// A tiling with some tiles filed as holes, which a `Fit` rule searches in logarithmic time. Each alignment that
/// is asked for gets its own index of the room in each hole, so holes that only look large enough are never visited.
template <class Fit>
class HoleSet : public Tiling<HoleFlag> {
public:
    using Tiling::Tiling;

    /// Unfiles the hole that the rule picks for a positive size, if there is one.
    Tile take(Bytes size, Bytes align) {
        Index* index = index_for(align);
        if (index == nullptr) [[unlikely]] {
            const Tile hole = tile_count() <= kFewTiles ? find_by_scan(size, align) : find_unindexed(size, align);
            if (hole != Tile::None) {
                unfile(hole);
            }
            return hole;
        }
        const auto found = index->rooms.first_at_least(size);
        if (!found) {
            return Tile::None;
        }
        const Tile hole = found.value().tile;
        index->rooms.erase(found);
        unfile(hole, index);
        return hole;
    }

    /// The tile must not be empty, and must touch no hole.
    void file(Tile hole) {
        (*this)[hole].is_hole = true;
        for (Index& index : indexes_) {
            add_to(index, hole);
        }
    }

    /// Cuts a tile down to `kept` bytes, and files the rest, if any.
    void trim(Tile tile, Bytes kept) {
        if (length(tile) > kept) {
            file(split(tile, kept));
        }
    }

    /// Files the low `padding` bytes of a tile, if any, and returns the rest.
    Tile skip(Tile tile, Bytes padding) {
        if (padding == 0_B) {
            return tile;
        }
        const Tile rest = split(tile, padding);
        file(tile);
        return rest;
    }

    /// Joins a tile with the holes beside it, and returns the whole, unfiled.
    Tile absorb_neighbours(Tile tile) {
        if (const Tile upper = above(tile); (*this)[upper].is_hole) {
            unfile(upper);
            dissolve(upper);
        }
        if (const Tile lower = below(tile); (*this)[lower].is_hole) {
            unfile(lower);
            return dissolve(tile);
        }
        return tile;
    }

private:
    /// Each index slows every change, so a further alignment makes do with the index of one that divides it.
    static constexpr std::size_t kMaxIndexes = 32;
    /// So few tiles are scanned sooner than a further index is kept.
    static constexpr std::size_t kFewTiles = 64;

    struct Room {
        Bytes weight;
        Tile tile{};
    };
    using Rooms = SortedMap<decltype(Fit::rank({})), Room>;
    struct Index {
        Bytes align;
        Rooms rooms{};
    };

    void add_to(Index& index, Tile hole) {
        if (const Bytes room = Fit::room(range(hole), index.align); room > 0_B) {
            index.rooms.insert(Fit::rank(range(hole)), {room, hole});
        }
    }

    void unfile(Tile hole, const Index* already_out_of = nullptr) {
        (*this)[hole].is_hole = false;
        for (Index& index : indexes_) {
            if (&index != already_out_of && Fit::room(range(hole), index.align) > 0_B) {
                index.rooms.erase(Fit::rank(range(hole)));
            }
        }
    }

    template <class Visitor>
    void visit_holes(Visitor visitor) const {
        for (Tile tile = kFirst; tile != Tile::None; tile = above(tile)) {
            if ((*this)[tile].is_hole) {
                visitor(tile);
            }
        }
    }

    Index* index_for(Bytes align) {
        if (const auto known = std::ranges::find(indexes_, align, &Index::align); known != indexes_.end()) {
            return &*known;
        }
        const bool has_enough = indexes_.size() >= kMaxIndexes || (!indexes_.empty() && tile_count() <= kFewTiles);
        return has_enough ? nullptr : &add_index(align);
    }

    Index& add_index(Bytes align) {
        Index& index = indexes_.emplace_back(Index{align});
        visit_holes([&](Tile hole) { add_to(index, hole); });
        return index;
    }

    /// A hole has no more room at an alignment than at one that divides it.
    const Index& coarser_index(Bytes align) {
        const Index* best = nullptr;
        for (const Index& index : indexes_) {
            if (is_multiple(align, index.align) && (best == nullptr || index.align > best->align)) {
                best = &index;
            }
        }
        return best != nullptr ? *best : add_index(1_B);
    }

    Tile find_unindexed(Bytes size, Bytes align) {
        const Rooms& rooms = coarser_index(align).rooms;
        auto at = rooms.first_at_least(size);
        while (at && Fit::room(range(at.value().tile), align) < size) {
            at = Rooms::next_at_least(at, size);
        }
        return at ? at.value().tile : Tile::None;
    }

    [[nodiscard]] Tile find_by_scan(Bytes size, Bytes align) const {
        Tile best = Tile::None;
        visit_holes([&](Tile hole) {
            if (Fit::room(range(hole), align) >= size &&
                (best == Tile::None || Fit::rank(range(hole)) < Fit::rank(range(best)))) {
                best = hole;
            }
        });
        return best;
    }

    std::vector<Index> indexes_;
};

} // namespace allocsim
