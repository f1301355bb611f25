#pragma once

#include "strategies/tlsf/guards.hpp"
#include "strategies/tlsf/size_classes.hpp"

namespace allocsim::tlsf {

/// One range, tiled by blocks, with the free ones in segregated lists.
/// It is all in the header so that the strategy's hot paths compile into single functions.
class Heap {
public:
    using BlockIndex = std::uint32_t;
    static constexpr BlockIndex kNoBlock = 0;

    struct Rules {
        /// An unusable block gives up the part that was never granted.
        bool has_clean_tail = true;
        /// The original's fault: what is left of a cut block has no guard.
        bool cut_loses_guard = false;
    };

    Heap(Bytes size, Rules rules, Guards& guards) : guards_(&guards), rules_(rules), fronts_(class_holding(size) + 1) {
        // Block 0 ends every list. It also closes the ring of neighbours, as a used block that starts at the end.
        blocks_.add({.offset = Offset{} + size});
        if (size > 0_B) {
            const BlockIndex whole = blocks_.add({});
            blocks_[kNoBlock].above = blocks_[kNoBlock].below = whole;
            file(whole, size);
        }
    }

    [[nodiscard]] Offset offset_of(BlockIndex block) const { return blocks_[block].offset; }
    [[nodiscard]] Bytes length_of(BlockIndex block) const { return offset_of(blocks_[block].above) - offset_of(block); }

    /// Finds a block of exactly `length` that `queue` may use; `grant` or `put_back` must follow.
    BlockIndex find(Bytes length, QueueId queue) {
        const SizeClass size_class = stocked_.first_from(class_serving(length));
        if (size_class == ClassSet::kNone) {
            return kNoBlock;
        }
        const BlockIndex block = fronts_[size_class];
        if (blocks_[block].guard != Guard::None) {
            return find_among_guarded(length, queue);
        }
        unfile(block);
        cut(block, length, Guard::None);
        return block;
    }

    void grant(BlockIndex block, Bytes length) {
        Block& granted = blocks_[block];
        highest_end_ = std::max(highest_end_, granted.offset + length);
        if (granted.guard != Guard::None) {
            guards_->drop(std::exchange(granted.guard, Guard::None));
        }
    }

    void put_back(BlockIndex block) { merge(block); }

    void release(BlockIndex block, Frontier after) {
        if (!after.empty()) {
            blocks_[block].guard = guards_->make(after);
        }
        merge(block);
    }

private:
    struct Block {
        Offset offset{};
        BlockIndex below = kNoBlock;
        BlockIndex above = kNoBlock;
        BlockIndex previous = kNoBlock;
        BlockIndex next = kNoBlock;
        Guard guard = Guard::None;
        /// Its list, if it is in one.
        SizeClass filed_in = ClassSet::kNone;
    };

    void file(BlockIndex index, Bytes length) {
        const SizeClass size_class = class_holding(length);
        Block& block = blocks_[index];
        block.filed_in = size_class;
        block.previous = kNoBlock;
        block.next = std::exchange(fronts_[size_class], index);
        blocks_[block.next].previous = index;
        stocked_.add(size_class);
    }

    void unfile(BlockIndex index) {
        Block& block = blocks_[index];
        const SizeClass size_class = std::exchange(block.filed_in, ClassSet::kNone);
        const BlockIndex previous = block.previous;
        const BlockIndex next = block.next;
        const BlockIndex front = previous == kNoBlock ? next : fronts_[size_class];
        blocks_[previous].next = next;
        blocks_[next].previous = previous;
        fronts_[size_class] = front;
        stocked_.remove_if(front == kNoBlock, size_class);
    }

    /// Keeps the low `length` bytes in `block`. The rest, if there is any, is filed with `guard`.
    void cut(BlockIndex block, Bytes length, Guard guard) {
        const Bytes rest_length = length_of(block) - length;
        if (rest_length == 0_B) {
            return;
        }
        const BlockIndex above = blocks_[block].above;
        const BlockIndex rest =
            blocks_.add({.offset = offset_of(block) + length, .below = block, .above = above, .guard = guard});
        blocks_[block].above = blocks_[above].below = rest;
        file(rest, rest_length);
    }

    /// Gives the bytes of a block that is in no list to the one below it, and returns the guard that it had.
    Guard dissolve(BlockIndex index) {
        const Block& block = blocks_.remove(index);
        blocks_[block.below].above = block.above;
        blocks_[block.above].below = block.below;
        return block.guard;
    }

    void merge(BlockIndex block) {
        Guard second = Guard::None;
        Guard third = Guard::None;
        if (const BlockIndex above = blocks_[block].above; blocks_[above].filed_in != ClassSet::kNone) {
            unfile(above);
            second = dissolve(above);
        }
        if (const BlockIndex below = blocks_[block].below; blocks_[below].filed_in != ClassSet::kNone) {
            unfile(below);
            third = dissolve(std::exchange(block, below));
        }
        if ((raw(second) | raw(third)) != 0) {
            blocks_[block].guard = guards_->join({blocks_[block].guard, second, third});
        }
        file(block, length_of(block));
    }

    [[gnu::noinline]] BlockIndex find_among_guarded(Bytes length, QueueId queue) {
        BlockIndex found = kNoBlock;
        for (SizeClass size_class = 0; (size_class = stocked_.first_from(class_serving(length))) != ClassSet::kNone;) {
            const BlockIndex block = fronts_[size_class];
            const Guard guard = blocks_[block].guard;
            unfile(block);
            if (guard == Guard::None || guards_->admits(guard, queue)) {
                const bool rest_inherits = !rules_.cut_loses_guard && length_of(block) > length;
                cut(block, length, rest_inherits ? guards_->copy(guard) : Guard::None);
                found = block;
                break;
            }
            set_aside(block, length);
        }
        for (const BlockIndex block : set_aside_) {
            merge(block);
        }
        set_aside_.clear();
        return found;
    }

    /// Hides the guarded part of an unusable block for the rest of this search, and files what is above it.
    void set_aside(BlockIndex block, Bytes wanted) {
        Bytes guarded = rules_.cut_loses_guard ? wanted : length_of(block);
        if (rules_.has_clean_tail) {
            guarded = std::min(guarded, std::max(highest_end_, offset_of(block)) - offset_of(block));
        }
        if (guarded == 0_B) {
            guards_->drop(std::exchange(blocks_[block].guard, Guard::None));
            file(block, length_of(block));
            return;
        }
        cut(block, guarded, Guard::None);
        set_aside_.push_back(block);
    }

    Guards* guards_;
    Rules rules_;
    Pool<Block> blocks_;
    std::vector<BlockIndex> fronts_;
    ClassSet stocked_;
    Offset highest_end_{};
    std::vector<BlockIndex> set_aside_;
};

} // namespace allocsim::tlsf
