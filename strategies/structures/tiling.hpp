#pragma once

#include "strategies/interface/range.hpp"
#include "strategies/structures/pool.hpp"
#include "traces/base/containers/prefetch.hpp"

namespace allocsim {

/// A piece of a Tiling. It keeps its number until it is dissolved.
enum class Tile : std::uint32_t { None = 0 };

/// A range cut into tiles that know their neighbours, each with some `State` of the user's.
/// `Tile::None` is beyond both ends, and has a state like any other, so users need no special case there.
template <class State>
class Tiling {
public:
    /// One tile over the whole range.
    explicit Tiling(Bytes size) {
        nodes_.add({.offset = Offset{} + size, .below = kFirst, .above = kFirst});
        nodes_.add({});
    }

    /// The tile at offset 0 is always the same one.
    static constexpr Tile kFirst{1};

    State& operator[](Tile tile) { return node(tile).state; }
    const State& operator[](Tile tile) const { return node(tile).state; }
    [[nodiscard]] std::size_t tile_count() const { return nodes_.size() - 1; }
    [[nodiscard]] Tile below(Tile tile) const { return node(tile).below; }
    [[nodiscard]] Tile above(Tile tile) const { return node(tile).above; }
    [[nodiscard]] Offset offset(Tile tile) const { return node(tile).offset; }
    [[nodiscard]] Range range(Tile tile) const { return {offset(tile), offset(above(tile))}; }
    [[nodiscard]] Bytes length(Tile tile) const { return range(tile).length(); }
    void prefetch(Tile tile) const { prefetch_both_ends(node(tile)); }
    void prefetch_neighbours(Tile tile) const {
        prefetch(below(tile));
        prefetch(above(tile));
    }

    /// Keeps the low `length` bytes in `tile`, and returns a new tile for the rest, which may be empty.
    Tile split(Tile tile, Bytes length) {
        const Tile rest{nodes_.acquire()};
        Node& low = node(tile);
        node(rest) = {.offset = low.offset + length, .below = tile, .above = low.above};
        node(low.above).below = rest;
        low.above = rest;
        return rest;
    }

    /// Gives a tile's bytes to the one below it, and returns that one.
    Tile dissolve(Tile tile) {
        const Node& gone = nodes_.remove(raw(tile));
        const Tile lower = gone.below;
        const Tile upper = gone.above;
        node(lower).above = upper;
        node(upper).below = lower;
        return lower;
    }

private:
    struct Node {
        Offset offset{};
        Tile below = Tile::None;
        Tile above = Tile::None;
        State state{};
    };

    Node& node(Tile tile) { return nodes_[raw(tile)]; }
    [[nodiscard]] const Node& node(Tile tile) const { return nodes_[raw(tile)]; }

    Pool<Node> nodes_;
};

} // namespace allocsim
