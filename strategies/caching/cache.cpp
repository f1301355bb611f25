#include "strategies/caching/cache.hpp"

namespace allocsim::caching {

Range Cache::pages_in(BlockRef ref) const {
    const Range range = (*this)[ref].range;
    const Bytes page = home_of(ref).list->page;
    return Range::at(range.start + padding_for(range.start, page), round_down(aligned_room(range, page), page));
}

FreeList& Cache::list_for(QueueId queue, TextId pool, bool is_small) {
    const std::uint64_t key =
        (std::uint64_t{raw(pool)} << 33U) | (std::uint64_t{raw(queue)} << 1U) | (is_small ? 1U : 0U);
    const auto [list, is_new] = list_index_.emplace(key);
    if (is_new) {
        FreeList& made = lists_.emplace_back();
        made.queue = queue;
        made.is_private = pool != TextId::None;
        made.is_small = is_small;
        made.page = is_small ? torch::kSmallSegment : options_.large_segment;
        *list = &made;
    }
    return **list;
}

BlockRef Cache::new_block(const Block& block) {
    const BlockRef ref{blocks_.acquire()};
    const bool is_noted = at(ref).is_noted;
    at(ref) = block;
    at(ref).is_noted = is_noted;
    return ref;
}

BlockRef Cache::add_segment(const Segment& segment, FreeList& list) {
    const std::uint64_t age_base = std::exchange(obtained_, obtained_ + raw(segment.size));
    const std::uint32_t home =
        segments_.add({segment, &list, options_.tie == TieRule::Age ? age_base : raw(segment.address)});
    return new_block({.range = Range::at(Offset{}, segment.size), .segment = home, .state = BlockState::Taken});
}

Segment Cache::remove_segment(BlockRef ref) {
    Block& block = blocks_.remove(raw(ref));
    block.state = BlockState::Gone;
    return segments_.remove(block.segment).segment;
}

void Cache::take(BlockRef ref) {
    const HeldSegment& home = home_of(ref);
    // Keys repeat only where a replay has left its recording, and is handed an address twice.
    if (at(ref).state == BlockState::Free) {
        auto entry = home.list->blocks.locate(list_key(ref)).after();
        while (entry.value() != ref) {
            entry = entry.next();
        }
        home.list->blocks.erase(entry);
    } else {
        auto entry = home.list->unmapped.lower_bound(home.segment.address + at(ref).range.start);
        while (entry->second != ref) {
            ++entry;
        }
        home.list->unmapped.erase(entry);
    }
    at(ref).state = BlockState::Taken;
}

BlockRef Cache::split(BlockRef ref, Bytes length) {
    Block upper = at(ref);
    upper.range.start = upper.range.start + length;
    upper.below = ref;
    const BlockRef rest = new_block(upper);
    at(upper.above).below = rest;
    at(ref).above = rest;
    at(ref).range.end = upper.range.start;
    return rest;
}

void Cache::absorb_above(BlockRef ref) {
    Block& gone = blocks_.remove(raw(at(ref).above));
    gone.state = BlockState::Gone;
    at(ref).range.end = gone.range.end;
    at(ref).above = gone.above;
    at(gone.above).below = ref;
}

BlockRef Cache::put(BlockRef ref, BlockState state) {
    if (const BlockRef above = at(ref).above; at(above).state == state) {
        take(above);
        absorb_above(ref);
    }
    if (const BlockRef below = at(ref).below; at(below).state == state) {
        take(below);
        absorb_above(below);
        ref = below;
    }
    Block& block = at(ref);
    const HeldSegment& home = home_of(ref);
    block.state = state;
    if (state == BlockState::Unmapped) {
        home.list->unmapped.emplace(home.segment.address + block.range.start, ref);
        return ref;
    }
    block.cached_at = searches_;
    home.list->blocks.insert(list_key(ref), ref);
    if (!block.is_noted && is_releasable(ref)) {
        block.is_noted = true;
        maybe_releasable_.push_back(ref);
    }
    return ref;
}

bool Cache::is_releasable(BlockRef ref) const {
    return (*this)[ref].state == BlockState::Free && !home_of(ref).list->is_private &&
           (is_expandable(ref) ? !pages_in(ref).empty() : fills_segment(ref));
}

std::vector<BlockRef> Cache::releasable() {
    std::erase_if(maybe_releasable_, [this](BlockRef ref) {
        at(ref).is_noted = is_releasable(ref);
        return !at(ref).is_noted;
    });
    return maybe_releasable_;
}

} // namespace allocsim::caching
