#include "strategies/models/caching/supply.hpp"

#include <tuple>

namespace allocsim::caching {
namespace {

/// More than any device has.
constexpr Bytes kTooLarge{kMaxUint64};

} // namespace

bool Supply::expands(const FreeList& list) const {
    return options_.is_expandable &&
           (!list.is_private || (options_.private_pools_expand && !list.pool.has_own_allocator));
}

bool Supply::exceeds_reservation(const FreeList& list, Bytes size) const {
    return expands(list) && options_.reservation && round_up(*options_.reservation, list.page) < size;
}

BlockRef Supply::grow(FreeList& list, Bytes size) {
    const Bytes segment_size = torch::segment_size(size, options_.large_segment);
    if (options_.limit && saturating_add(reserved_, segment_size) > *options_.limit) {
        return BlockRef::None;
    }
    if (expands(list)) {
        return expand(list, size);
    }
    const std::optional<Segment> segment = device_.reserve(segment_size);

    if (!segment) {
        return BlockRef::None;
    }
    reserved_ += segment->size;
    return cache_.add_segment(*segment, list);
}

BlockRef Supply::expand(FreeList& list, Bytes size) {
    BlockRef grown = place_to_expand(list, size);
    if (cache_[grown].state == BlockState::Unmapped) {
        grown = map_low_end(grown, size);
    }
    while (grown != BlockRef::None && cache_[grown].size() < size) {
        grown = map_low_end(cache_[grown].above, size - cache_[grown].size());
    }
    if (grown != BlockRef::None) {
        cache_.take(grown);
    }
    return grown;
}

/// The first block from which free and unmapped ones add up to `size`, in a new reservation if need be.
BlockRef Supply::place_to_expand(FreeList& list, Bytes size) {
    if (const BlockRef start = cache_.first_vacant_row(list, size); start != BlockRef::None) {
        return start;
    }
    const Bytes addresses = options_.reservation.value_or(std::max(torch::kDefaultReservation, size));
    const std::optional<Bytes> in_pages = round_up(addresses, list.page);
    const std::optional<Segment> segment =
        in_pages >= size ? device_.reserve_addresses(in_pages.value_or(0_B)) : std::nullopt;
    return segment ? cache_.put(cache_.add_segment(*segment, list), BlockState::Unmapped) : BlockRef::None;
}

/// Returns the free block that the new pages have become part of, or none.
BlockRef Supply::map_low_end(BlockRef unmapped, Bytes wanted) {
    const Range range = cache_[unmapped].range;
    const HeldSegment& home = cache_.home_of(unmapped);
    const Bytes size = std::min(round_up(wanted, home.list->page).value_or(kTooLarge), range.length());
    if (!device_.map(home.segment, range.start, size)) {
        return BlockRef::None;
    }
    reserved_ += size;
    cache_.take(unmapped);
    if (size < range.length()) {
        cache_.put(cache_.split(unmapped, size), BlockState::Unmapped);
    }
    return cache_.put(unmapped, BlockState::Free);
}

void Supply::release(BlockRef free) {
    cache_.take(free);
    const Segment segment = cache_.remove_segment(free);
    reserved_ -= segment.size;
    device_.release(segment);
}

void Supply::unmap(BlockRef free) {
    const Range pages = cache_.pages_in(free);
    const Range whole = cache_[free].range;
    device_.unmap(cache_.home_of(free).segment, pages.start, pages.length());
    reserved_ -= pages.length();

    cache_.take(free);
    const BlockRef middle = pages.start > whole.start ? cache_.split(free, pages.start - whole.start) : free;
    if (pages.end < whole.end) {
        cache_.put(cache_.split(middle, pages.length()), BlockState::Free);
    }
    if (middle != free) {
        cache_.put(free, BlockState::Free);
    }
    if (const BlockRef unmapped = cache_.put(middle, BlockState::Unmapped); cache_.fills_segment(unmapped)) {
        cache_.take(unmapped);
        device_.release(cache_.remove_segment(unmapped));
    }
}

std::vector<BlockRef> Supply::in_flush_order(std::vector<BlockRef> blocks) const {
    std::ranges::sort(blocks, {}, [this, labels = queues_.labels()](BlockRef ref) {
        const FreeList& list = *cache_.home_of(ref).list;
        // The default pool's large blocks go first, but a private pool's small ones.
        return std::tuple{list.is_small != list.is_private, cache_.is_expandable(ref), labels[raw(list.queue)],
                          cache_.list_key(ref), ref};
    });
    return blocks;
}

void Supply::give_back(const std::vector<BlockRef>& releasable) {
    for (const BlockRef ref : in_flush_order(releasable)) {
        if (cache_.is_expandable(ref)) {
            unmap(ref);
        } else {
            release(ref);
        }
    }
}

void Supply::flush() {
    give_back(cache_.spare(Spare::Collectable));
    give_back(cache_.spare(Spare::Other));
    for (const TextId pool : ownerless_) {
        flush_pool(pool);
    }
    std::erase_if(ownerless_, [this](TextId pool) {
        return std::ranges::all_of(cache_.lists_of(pool), [](const FreeList* list) { return list->segments == 0; });
    });
}

void Supply::flush_pool(TextId pool) {
    std::vector<BlockRef> releasable;
    for (const FreeList* list : cache_.lists_of(pool)) {
        for (auto at = list->blocks.first(); at; at = at.next()) {
            if (cache_.is_releasable(at.value())) {
                releasable.push_back(at.value());
            }
        }
    }
    give_back(releasable);
}

void Supply::disown(TextId pool) {
    std::erase(ownerless_, pool);
    ownerless_.push_back(pool);
}

void Supply::collect_garbage() {
    const Bytes threshold = options_.collection_threshold.value_or(kTooLarge);
    if (reserved_ <= threshold) {
        return;
    }
    std::vector<BlockRef> candidates = in_flush_order(cache_.spare(Spare::Collectable));
    for (bool has_released = true; has_released && reserved_ > threshold && !candidates.empty();) {
        std::uint64_t total_age = 0;
        for (const BlockRef ref : candidates) {
            total_age += cache_.age_of(ref);
        }
        const double mean_age = static_cast<double>(total_age) / static_cast<double>(candidates.size());
        std::vector<BlockRef> younger;
        for (const BlockRef ref : candidates) {
            if (static_cast<double>(cache_.age_of(ref)) >= mean_age) {
                release(ref);
            } else {
                younger.push_back(ref);
            }
        }
        has_released = younger.size() < candidates.size();
        candidates = std::move(younger);
    }
}

bool Supply::release_oversized(const FreeList& list, Bytes size) {
    if (list.plain_segments == 0) {
        return false;
    }
    const Bytes wanted = std::max(size, options_.max_split);
    const auto is_whole = [this](BlockRef ref) { return !cache_.is_expandable(ref) && cache_.fills_segment(ref); };
    const auto gap = list.blocks.locate(two_part_key(raw(wanted), 0));
    if (const auto first = gap.after(); first && is_whole(first.value())) {
        release(first.value());
        return true;
    }
    std::vector<BlockRef> going;
    Bytes gone;
    for (auto at = gap.before(); at && gone < wanted && cache_[at.value()].size() >= options_.max_split;
         at = at.previous()) {
        if (is_whole(at.value())) {
            going.push_back(at.value());
            gone += cache_[at.value()].size();
        }
    }
    for (const BlockRef ref : going) {
        release(ref);
    }
    return gone >= wanted;
}

} // namespace allocsim::caching
