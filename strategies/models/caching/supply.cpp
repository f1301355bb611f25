#include "strategies/models/caching/supply.hpp"

#include <tuple>

namespace allocsim::caching {
namespace {

/// From here up, a request gets a segment of its own size.
constexpr Bytes kLeastForOwnSegment = 10_MiB;
constexpr Bytes kOwnSegmentGranule = 2_MiB;
/// More than any device has.
constexpr Bytes kTooLarge{kMaxUint64};

} // namespace

Bytes Supply::segment_size_for(Bytes size) const {
    if (size <= torch::kLargestSmall) {
        return torch::kSmallSegment;
    }
    return size < kLeastForOwnSegment ? options_.large_segment : round_up(size, kOwnSegmentGranule).value_or(kTooLarge);
}

bool Supply::is_over_limit(Bytes size) const {
    return options_.limit && saturating_add(reserved_, segment_size_for(size)) > *options_.limit;
}

BlockRef Supply::grow(FreeList& list, Bytes size) {
    if (is_over_limit(size)) {
        return BlockRef::None;
    }
    if (options_.is_expandable && (!list.is_private || options_.private_pools_expand)) {
        return expand(list, size);
    }
    const std::optional<Segment> segment = device_.reserve(segment_size_for(size));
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

std::vector<BlockRef> Supply::spare_in_order(Spare kind) {
    std::vector<BlockRef> blocks = cache_.spare(kind);
    std::ranges::sort(blocks, {}, [this, labels = queues_.labels()](BlockRef ref) {
        const FreeList& list = *cache_.home_of(ref).list;
        return std::tuple{list.is_small, cache_.is_expandable(ref), labels[raw(list.queue)], cache_.list_key(ref), ref};
    });
    return blocks;
}

void Supply::flush() {
    for (const Spare kind : {Spare::Collectable, Spare::Other}) {
        for (const BlockRef ref : spare_in_order(kind)) {
            if (cache_.is_expandable(ref)) {
                unmap(ref);
            } else {
                release(ref);
            }
        }
    }
}

void Supply::collect_garbage() {
    const Bytes threshold = options_.collection_threshold.value_or(kTooLarge);
    if (reserved_ <= threshold) {
        return;
    }
    std::vector<BlockRef> candidates = spare_in_order(Spare::Collectable);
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
