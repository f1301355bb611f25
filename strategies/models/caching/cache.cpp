#include "strategies/models/caching/cache.hpp"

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
        if (made.is_private) {
            made.pool = private_pools_[pool].traits;
            private_pools_[pool].lists.push_back(&made);
        }
    }
    return **list;
}

BlockRef Cache::new_block(const Block& block) {
    const BlockRef ref{blocks_.acquire()};
    const auto is_noted = at(ref).is_noted;
    at(ref) = block;
    at(ref).is_noted = is_noted;
    return ref;
}

BlockRef Cache::add_segment(const Segment& segment, FreeList& list) {
    const std::uint64_t age_base = std::exchange(obtained_, obtained_ + raw(segment.size));
    const std::uint32_t home =
        segments_.add({segment, &list, options_.tie == TieRule::Age ? age_base : raw(segment.address)});
    ++list.segments;
    list.plain_segments += segment.is_mappable ? 0 : 1;
    return new_block({.range = Range::at(Offset{}, segment.size), .segment = home, .state = BlockState::Taken});
}

Segment Cache::remove_segment(BlockRef ref) {
    Block& block = blocks_.remove(raw(ref));
    block.state = BlockState::Gone;
    const HeldSegment& home = segments_.remove(block.segment);
    --home.list->segments;
    home.list->plain_segments -= home.segment.is_mappable ? 0 : 1;
    return home.segment;
}

void Cache::take(BlockRef ref) {
    const HeldSegment& home = home_of(ref);
    if (at(ref).state == BlockState::Free) {
        auto entry = home.list->blocks.at(at(ref).bookmark);
        if (!entry || entry.value() != ref) [[unlikely]] {
            entry = home.list->blocks.locate(list_key(ref)).after();
            // Keys repeat only where a replay has left its recording, and is handed an address twice.
            while (entry.value() != ref) {
                entry = entry.next();
            }
        }
        home.list->blocks.erase(entry);
    } else {
        home.list->unmapped.erase(vacancy_key(ref));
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
    if (home.segment.is_mappable) {
        forget_weights_around(ref);
    }
    if (state == BlockState::Unmapped) {
        block.cached_at = vacancies_++;
        block.is_measured = false;
        home.list->unmapped.insert(vacancy_key(ref), {.block = ref});
        return ref;
    }
    block.cached_at = searches_;
    block.bookmark = home.list->blocks.insert(list_key(ref), ref);
    if (const std::optional<Spare> kind = spare_kind(ref); kind && !std::exchange(block.is_noted[raw(*kind)], true)) {
        maybe_spare_[raw(*kind)].push_back(ref);
    }
    return ref;
}

bool Cache::is_releasable(BlockRef ref) const {
    return (*this)[ref].state == BlockState::Free && (is_expandable(ref) ? !pages_in(ref).empty() : fills_segment(ref));
}

std::optional<Spare> Cache::spare_kind(BlockRef ref) const {
    if (!is_releasable(ref) || home_of(ref).list->is_private) {
        return std::nullopt;
    }
    return is_expandable(ref) || home_of(ref).list->is_small ? Spare::Other : Spare::Collectable;
}

const std::vector<BlockRef>& Cache::spare(Spare kind) {
    std::erase_if(maybe_spare_[raw(kind)], [&](BlockRef ref) {
        const bool is_spare = spare_kind(ref) == kind;
        at(ref).is_noted[raw(kind)] = is_spare;
        return !is_spare;
    });
    return maybe_spare_[raw(kind)];
}

bool Cache::is_vacant(BlockRef ref) const {
    return (*this)[ref].state == BlockState::Free || (*this)[ref].state == BlockState::Unmapped;
}

Uint128 Cache::vacancy_key(BlockRef ref) const {
    return two_part_key(raw(home_of(ref).segment.address + (*this)[ref].range.start), (*this)[ref].cached_at);
}

BlockRef Cache::row_start(BlockRef unmapped) const {
    const BlockRef below = (*this)[unmapped].below;
    return (*this)[below].state == BlockState::Free ? below : unmapped;
}

void Cache::weigh(BlockRef unmapped, Bytes weight) {
    auto& vacancies = home_of(unmapped).list->unmapped;
    vacancies.erase(vacancy_key(unmapped));
    vacancies.insert(vacancy_key(unmapped), {weight, unmapped});
    at(unmapped).is_measured = weight != Vacancy::kUnmeasured;
}

/// A block that has become vacant lengthens the rows that reach it.
void Cache::forget_weights_around(BlockRef ref) {
    if (const BlockRef above = at(ref).above; at(above).state == BlockState::Unmapped && at(above).is_measured) {
        weigh(above, Vacancy::kUnmeasured);
    }
    for (BlockRef below = at(ref).below; is_vacant(below); below = at(below).below) {
        if (at(below).state == BlockState::Unmapped) {
            if (!at(below).is_measured) {
                break;
            }
            weigh(below, Vacancy::kUnmeasured);
        }
    }
}

BlockRef Cache::first_vacant_row(FreeList& list, Bytes size) {
    while (const auto candidate = list.unmapped.first_at_least(size)) {
        const BlockRef start = row_start(candidate.value().block);
        Offset end{};
        for (BlockRef last = start; is_vacant(last); last = at(last).above) {
            end = at(last).range.end;
            if (end - at(start).range.start >= size) {
                return start;
            }
        }
        for (BlockRef ref = start; is_vacant(ref); ref = at(ref).above) {
            if (at(ref).state == BlockState::Unmapped) {
                weigh(ref, end - at(row_start(ref)).range.start);
            }
        }
    }
    return BlockRef::None;
}

} // namespace allocsim::caching
