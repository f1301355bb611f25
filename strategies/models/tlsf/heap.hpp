#pragma once

#include "strategies/models/tlsf/parking.hpp"
#include "strategies/models/tlsf/size_classes.hpp"
#include "strategies/structures/tiling.hpp"

namespace allocsim::tlsf {

/// One range, tiled by blocks, with the free ones in segregated lists.
///
/// A search sets unusable blocks aside and puts them back in reverse, and later placements depend on that. Where it
/// meets many, it parks the class's list in a `Run`, which is passed over and reversed as a whole. The order of a class
/// is that of its linked list, and then that of its run.
///
/// What involves no guard is in the header, so that the strategy's hot paths compile into single functions.
class Heap {
public:
    struct Rules {
        /// An unusable block gives up the part that was never granted.
        bool has_clean_tail = true;
        /// The original's fault: what is left of a cut block has no guard.
        bool cut_loses_guard = false;
        /// How many blocks a search sets aside one by one before it parks lists. No placement depends on it.
        std::size_t patience = 32;
    };

    Heap(Bytes size, Rules rules, Guards& guards, Parking& parking)
        : guards_(&guards), parking_(&parking), rules_(rules), blocks_(size), fronts_(class_holding(size) + 1) {
        if (size > 0_B) {
            file(Tiling<Block>::kFirst, size);
        }
    }

    [[nodiscard]] Offset offset_of(Tile block) const { return blocks_.offset(block); }
    [[nodiscard]] Bytes length_of(Tile block) const { return blocks_.length(block); }
    void prefetch(Tile block) const { blocks_.prefetch(block); }
    void prefetch_neighbours(Tile block) const { blocks_.prefetch_neighbours(block); }

    /// Finds a block of exactly `length` that `queue` may use, if there is one; `grant` or `put_back` must follow.
    Tile find(Bytes length, QueueId queue) {
        const Tile block = candidate_for(length);
        if (blocks_[block].guard != Guard::None || !parked_.empty()) [[unlikely]] {
            return find_among_guarded(length, queue);
        }
        if (block != Tile::None) [[likely]] {
            unfile(block);
            cut(block, length, Guard::None);
        }
        return block;
    }

    void grant(Tile block, Bytes length) {
        highest_end_ = std::max(highest_end_, offset_of(block) + length);
        drop_guard(block);
    }

    void put_back(Tile block) { merge(block); }

    void release(Tile block, Frontier after) {
        if (!after.empty()) {
            blocks_[block].guard = guards_->make(after);
        }
        merge(block);
    }

private:
    /// The links of `Tile::None` take the writes that fall off either end of a list, and are never read.
    struct Block {
        Tile previous = Tile::None;
        Tile next = Tile::None;
        Guard guard = Guard::None;
        /// Its class, if it is in a list or a run.
        SizeClass filed_in = ClassSet::kNone;
    };

    /// One block, or a run from the front of a class.
    struct SetAside {
        Tile block = Tile::None;
        Run run = Run::None;
        SizeClass size_class = ClassSet::kNone;
    };

    [[nodiscard]] Tile candidate_for(Bytes length) const { return fronts_[stocked_.first_from(class_serving(length))]; }
    [[nodiscard]] bool is_filed(Tile block) const { return blocks_[block].filed_in != ClassSet::kNone; }

    void drop_guard(Tile block) {
        if (blocks_[block].guard != Guard::None) {
            guards_->drop(std::exchange(blocks_[block].guard, Guard::None));
        }
    }

    void file(Tile tile, Bytes length) {
        const SizeClass size_class = class_holding(length);
        const Tile next = std::exchange(fronts_[size_class], tile);
        Block& block = blocks_[tile];
        block.filed_in = size_class;
        block.previous = Tile::None;
        block.next = next;
        blocks_[next].previous = tile;
        stocked_.add(size_class);
    }

    void unfile(Tile tile) {
        Block& block = blocks_[tile];
        const SizeClass size_class = std::exchange(block.filed_in, ClassSet::kNone);
        const Tile previous = block.previous;
        const Tile next = block.next;
        // Selected by a mask, since compilers would branch here, and the branch cannot be predicted.
        const std::uint32_t is_front = previous == Tile::None ? ~0U : 0U;
        const Tile front{(raw(next) & is_front) | (raw(fronts_[size_class]) & ~is_front)};
        blocks_[previous].next = next;
        blocks_[next].previous = previous;
        fronts_[size_class] = front;
        stocked_.remove_if(front == Tile::None, size_class);
    }

    /// Keeps the low `length` bytes in `block`. The rest, if there is any, is filed with `guard`.
    void cut(Tile block, Bytes length, Guard guard) {
        if (const Bytes rest_length = length_of(block) - length; rest_length > 0_B) {
            const Tile rest = blocks_.split(block, length);
            blocks_[rest].guard = guard;
            file(rest, rest_length);
        }
    }

    void merge(Tile block) {
        const Tile above = blocks_.above(block);
        const Tile below = blocks_.below(block);
        if ((raw(blocks_[block].guard) | raw(blocks_[above].guard) | raw(blocks_[below].guard)) != 0) [[unlikely]] {
            merge_guarded(block);
            return;
        }
        if (is_filed(above)) {
            unfile(above);
            blocks_.dissolve(above);
        }
        if (is_filed(below)) {
            unfile(below);
            block = blocks_.dissolve(block);
        }
        file(block, length_of(block));
    }

    [[gnu::noinline]] void merge_guarded(Tile block);
    /// Takes a free block out of its list or its run, and returns its guard.
    Guard withdraw(Tile block);

    [[gnu::noinline]] Tile find_among_guarded(Bytes length, QueueId queue);
    Tile take_candidate(SizeClass lowest, const Runs::Wish& wish);
    [[nodiscard]] SizeClass first_class_from(SizeClass size_class) const;
    [[nodiscard]] bool is_usable(Tile block, QueueId queue) const;
    void set_aside(Tile block, Bytes wanted);
    void put_back_all();

    void park_list(SizeClass size_class);
    void set_run(SizeClass size_class, Run run);

    Guards* guards_;
    Parking* parking_;
    Rules rules_;
    Tiling<Block> blocks_;
    /// By class. That of `ClassSet::kNone` stays `Tile::None`.
    std::vector<Tile> fronts_;
    ClassSet stocked_;
    Offset highest_end_{};
    /// By class, once a block has been parked.
    std::vector<Run> runs_;
    ClassSet parked_;
    std::vector<SetAside> set_aside_;
};

} // namespace allocsim::tlsf
