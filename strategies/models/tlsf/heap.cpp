#include "strategies/models/tlsf/heap.hpp"

namespace allocsim::tlsf {

void Heap::merge_guarded(Tile block) {
    const Guard own = blocks_[block].guard;
    Guard upper = Guard::None;
    Guard lower = Guard::None;
    if (const Tile above = blocks_.above(block); is_filed(above)) {
        upper = withdraw(above);
        blocks_.dissolve(above);
    }
    if (const Tile below = blocks_.below(block); is_filed(below)) {
        lower = withdraw(below);
        block = blocks_.dissolve(block);
    }
    blocks_[block].guard = upper == Guard::None && lower == Guard::None ? own : guards_->join({own, upper, lower});
    file(block, length_of(block));
}

Guard Heap::withdraw(Tile block) {
    const Guard guard = blocks_[block].guard;
    if (parking_->runs().holds(guard)) {
        const SizeClass size_class = std::exchange(blocks_[block].filed_in, ClassSet::kNone);
        set_run(size_class, parking_->runs().erase(runs_[size_class], guard));
        parking_->forget(guard);
    } else {
        unfile(block);
    }
    return guard;
}

Tile Heap::find_among_guarded(Bytes length, QueueId queue) {
    const SizeClass lowest = class_serving(length);
    Runs::Wish wish{queue};
    if (rules_.cut_loses_guard) {
        // Any block serves whose rest does.
        const Bytes step{std::uint64_t{1} << class_step_bits(length)};
        wish.long_enough = saturating_add(length, round_up(length, step).value_or(Bytes{kMaxUint64}));
    }
    Tile block = take_candidate(lowest, wish);
    for (; block != Tile::None && !is_usable(block, queue); block = take_candidate(lowest, wish)) {
        set_aside(block, length);
    }
    if (block != Tile::None) {
        const bool rest_inherits = !rules_.cut_loses_guard && length_of(block) > length;
        cut(block, length, rest_inherits ? guards_->copy(blocks_[block].guard) : Guard::None);
    }
    put_back_all();
    return block;
}

/// The next block that the search must look at. The runs before it are set aside.
Tile Heap::take_candidate(SizeClass lowest, const Runs::Wish& wish) {
    for (SizeClass size_class = first_class_from(lowest); size_class != ClassSet::kNone;
         size_class = first_class_from(size_class)) {
        if (const Tile front = fronts_[size_class]; front != Tile::None) {
            if (set_aside_.size() < rules_.patience || is_usable(front, wish.queue)) {
                unfile(front);
                return front;
            }
            park_list(size_class);
        }
        const auto [passed, found, rest] = parking_->runs().split(runs_[size_class], wish);
        set_run(size_class, rest);
        if (passed != Run::None) {
            set_aside_.push_back({.run = passed, .size_class = size_class});
        }
        if (found != Tile::None) {
            parking_->forget(blocks_[found].guard);
            blocks_[found].filed_in = ClassSet::kNone;
            return found;
        }
    }
    return Tile::None;
}

SizeClass Heap::first_class_from(SizeClass size_class) const {
    // `kNone` is 0, and wraps around to lose.
    return std::min(stocked_.first_from(size_class) - 1, parked_.first_from(size_class) - 1) + 1;
}

bool Heap::is_usable(Tile block, QueueId queue) const {
    return blocks_[block].guard == Guard::None || guards_->admits(blocks_[block].guard, queue);
}

/// Hides the guarded part of an unusable block for the rest of this search, and files what is above it.
void Heap::set_aside(Tile block, Bytes wanted) {
    Bytes guarded = rules_.cut_loses_guard ? wanted : length_of(block);
    if (rules_.has_clean_tail) {
        guarded = std::min(guarded, std::max(highest_end_, offset_of(block)) - offset_of(block));
    }
    if (guarded == 0_B) {
        drop_guard(block);
        file(block, length_of(block));
        return;
    }
    cut(block, guarded, Guard::None);
    set_aside_.push_back({.block = block});
}

/// Free blocks never touch, so only a block that was cut has anything to merge with, and none in a run was.
void Heap::put_back_all() {
    for (const auto [block, run, size_class] : set_aside_) {
        if (block != Tile::None) {
            merge(block);
            continue;
        }
        if (fronts_[size_class] != Tile::None) {
            park_list(size_class);
        }
        Runs& runs = parking_->runs();
        set_run(size_class, runs.join(runs.reversed(run), runs_[size_class]));
    }
    set_aside_.clear();
}

/// Moves the class's linked list to the front of its run.
void Heap::park_list(SizeClass size_class) {
    runs_.resize(fronts_.size());
    Run run = Run::None;
    for (Tile tile = fronts_[size_class]; tile != Tile::None; tile = blocks_[tile].next) {
        Guard& guard = blocks_[tile].guard;
        if (guard == Guard::None) {
            guard = guards_->make({});
        }
        // Its clean part may serve any queue.
        const bool is_tail = rules_.has_clean_tail && blocks_.range(tile).end > highest_end_;
        run = parking_->runs().join(run, parking_->park(guard, tile, length_of(tile), is_tail));
    }
    fronts_[size_class] = Tile::None;
    stocked_.remove_if(true, size_class);
    set_run(size_class, parking_->runs().join(run, runs_[size_class]));
}

void Heap::set_run(SizeClass size_class, Run run) {
    runs_[size_class] = run;
    parked_.add(size_class);
    parked_.remove_if(run == Run::None, size_class);
}

} // namespace allocsim::tlsf
