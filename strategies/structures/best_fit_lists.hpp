#pragma once

#include "strategies/interface/range.hpp"
#include "strategies/interface/strategy.hpp"
#include "strategies/structures/pool.hpp"
#include "traces/base/containers/sorted_map.hpp"

namespace allocsim {

/// A piece of a segment. The one at a segment's start keeps its number for as long as the segment is held.
enum class Chunk : std::uint32_t { None = 0 };
/// One of the lists of a BestFitLists, counted from 0.
enum class FreeList : std::uint32_t { None = std::numeric_limits<std::uint32_t>::max() };

/// Segments cut into chunks, each either in use or in one of several free lists. A chunk that enters a list joins
/// its neighbours in that list, within its segment.
class BestFitLists {
public:
    explicit BestFitLists(std::size_t list_count) : lists_(list_count) { nodes_.add({}); }

    [[nodiscard]] Bytes length(Chunk chunk) const { return node(chunk).length; }
    [[nodiscard]] std::size_t count(FreeList list) const { return lists_[raw(list)].count; }

    /// The length of the list's largest chunk, or 0.
    [[nodiscard]] Bytes longest(FreeList list) const {
        const auto last = lists_[raw(list)].chunks.locate(~Uint128{0}).before();
        return last ? length(last.value()) : 0_B;
    }

    /// One chunk over the whole segment, in use.
    Chunk add_segment(const Segment& segment) {
        bases_.resize(raw(segment.id) + std::size_t{1});
        bases_.back() = segment.address;
        return Chunk{nodes_.add({.length = segment.size, .address = segment.address, .segment = segment.id})};
    }

    /// Whether a segment, given by its first chunk, is one free chunk.
    [[nodiscard]] bool is_idle(Chunk first) const {
        return node(first).list != FreeList::None && node(first).above == Chunk::None;
    }

    /// Whether it ends its segment.
    [[nodiscard]] bool is_last(Chunk chunk) const { return node(chunk).above == Chunk::None; }

    /// Forgets an idle segment.
    void remove_segment(Chunk first) {
        unfile(first);
        nodes_.remove(raw(first));
    }

    /// Takes the list's smallest chunk of at least `size` bytes, and among equals the lowest on the device.
    Chunk take(FreeList from, Bytes size) {
        List& list = lists_[raw(from)];
        if (list.count == 0) {
            return Chunk::None;
        }
        const auto found = list.chunks.locate(two_part_key(raw(size), 0)).after();
        if (!found) {
            return Chunk::None;
        }
        const Chunk chunk = found.value();
        list.chunks.erase(found);
        --list.count;
        node(chunk).list = FreeList::None;
        return chunk;
    }

    /// Cuts a chunk that has just been taken from `list`, or added, down to `kept` bytes. Any rest goes there.
    void trim(Chunk chunk, Bytes kept, FreeList list) {
        if (length(chunk) > kept) {
            file(split(chunk, kept), list);
        }
    }

    /// Cuts a chunk in use down to `kept` bytes, which is less than it has. Returns the rest, also in use.
    Chunk split(Chunk chunk, Bytes kept) {
        const Chunk rest{nodes_.acquire()};
        Node& low = node(chunk);
        node(rest) = {.length = low.length - kept,
                      .address = Address{raw(low.address) + raw(kept)},
                      .segment = low.segment,
                      .below = chunk,
                      .above = low.above};
        node(low.above).below = rest;
        low.above = rest;
        low.length = kept;
        return rest;
    }

    [[nodiscard]] Placement placement(Chunk chunk) const {
        const Node& block = node(chunk);
        return {
            Offset{raw(block.address) - raw(bases_[raw(block.segment)])}, block.length, {block.segment, raw(chunk)}};
    }

    void free(Chunk chunk, FreeList list) {
        if (const Chunk upper = node(chunk).above; node(upper).list == list) {
            unfile(upper);
            dissolve(upper);
        }
        if (const Chunk lower = node(chunk).below; node(lower).list == list) {
            unfile(lower);
            dissolve(chunk);
            chunk = lower;
        }
        file(chunk, list);
    }

    void move_all(FreeList from, FreeList to) {
        for (Chunk chunk = take(from, 0_B); chunk != Chunk::None; chunk = take(from, 0_B)) {
            free(chunk, to);
        }
    }

private:
    /// `Chunk::None` has one too, which is in no list, so a segment's ends need no special case.
    struct Node {
        Bytes length{};
        Address address{};
        SegmentId segment = SegmentId::None;
        FreeList list = FreeList::None;
        Chunk below = Chunk::None;
        Chunk above = Chunk::None;
        Bookmark bookmark{};

        [[nodiscard]] Uint128 key() const { return two_part_key(raw(length), raw(address)); }
    };
    struct List {
        SortedMap<Uint128, Chunk> chunks;
        std::size_t count = 0;
    };

    Node& node(Chunk chunk) { return nodes_[raw(chunk)]; }
    [[nodiscard]] const Node& node(Chunk chunk) const { return nodes_[raw(chunk)]; }

    void file(Chunk chunk, FreeList list) {
        node(chunk).list = list;
        node(chunk).bookmark = lists_[raw(list)].chunks.insert(node(chunk).key(), chunk);
        ++lists_[raw(list)].count;
    }

    void unfile(Chunk chunk) {
        List& list = lists_[raw(node(chunk).list)];
        list.chunks.erase(node(chunk).key(), node(chunk).bookmark);
        --list.count;
    }

    /// Gives a chunk's bytes to the one below it.
    void dissolve(Chunk chunk) {
        const Node& gone = nodes_.remove(raw(chunk));
        node(gone.below).length += gone.length;
        node(gone.below).above = gone.above;
        node(gone.above).below = gone.below;
    }

    Pool<Node> nodes_;
    std::vector<List> lists_;
    /// By segment.
    std::vector<Address> bases_;
};

} // namespace allocsim
