#include "strategies/caching/supply.hpp"

#include <tuple>

namespace allocsim::caching {
namespace {

/// From here up, a request gets a segment of its own size.
constexpr Bytes kLeastForOwnSegment = 10_MiB;
constexpr Bytes kOwnSegmentGranule = 2_MiB;
/// More than any device has.
constexpr Bytes kTooLarge{kMaxUint64};

bool is_vacant(const Block& block) { return block.state == BlockState::Free || block.state == BlockState::Unmapped; }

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
    for (const auto& [address, unmapped] : list.unmapped) {
        const BlockRef below = cache_[unmapped].below;
        const BlockRef start = cache_[below].state == BlockState::Free ? below : unmapped;
        for (BlockRef last = start; is_vacant(cache_[last]); last = cache_[last].above) {
            if (cache_[last].range.end - cache_[start].range.start >= size) {
                return start;
            }
        }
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

std::vector<BlockRef> Supply::releasable_in_order() {
    std::vector<BlockRef> blocks = cache_.releasable();
    std::ranges::sort(blocks, {}, [this, labels = queues_.labels()](BlockRef ref) {
        const FreeList& list = *cache_.home_of(ref).list;
        return std::tuple{list.is_small, cache_.is_expandable(ref), labels[raw(list.queue)], cache_.list_key(ref), ref};
    });
    return blocks;
}

void Supply::flush() {
    for (const BlockRef ref : releasable_in_order()) {
        if (cache_.is_expandable(ref)) {
            unmap(ref);
        } else {
            release(ref);
        }
    }
}

void Supply::collect_garbage() {
    const Bytes threshold = options_.collection_threshold.value_or(kTooLarge);
    if (reserved_ <= threshold) {
        return;
    }
    std::vector<BlockRef> candidates = releasable_in_order();
    std::erase_if(candidates,
                  [this](BlockRef ref) { return cache_.home_of(ref).list->is_small || cache_.is_expandable(ref); });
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
    const Bytes wanted = std::max(size, options_.max_split);
    const auto is_whole = [this](BlockRef ref) { return !cache_.is_expandable(ref) && cache_.fills_segment(ref); };
    if (const auto first = list.blocks.locate(two_part_key(raw(wanted), 0)).after(); first && is_whole(first.value())) {
        release(first.value());
        return true;
    }
    std::vector<BlockRef> smaller;
    for (auto at = list.blocks.locate(two_part_key(raw(options_.max_split), 0)).after();
         at && major_part(at.key()) < raw(wanted); at = at.next()) {
        if (is_whole(at.value())) {
            smaller.push_back(at.value());
        }
    }
    Bytes gone;
    for (; !smaller.empty() && gone < wanted; smaller.pop_back()) {
        gone += cache_[smaller.back()].size();
        release(smaller.back());
    }
    return gone >= wanted;
}

} // namespace allocsim::caching
