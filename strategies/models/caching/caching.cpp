#include "strategies/models/caching/advice.hpp"
#include "strategies/models/caching/message.hpp"
#include "strategies/models/caching/supply.hpp"
#include "strategies/models/registry.hpp"
#include "traces/base/containers/prefetch.hpp"
#include "traces/model/recorded_memory.hpp"

namespace allocsim {
namespace caching {
namespace {

class Caching final : public Strategy {
public:
    explicit Caching(const StrategyContext& context)
        : options_(context.settings, context.device.capacity()), cache_(options_),
          supply_(options_, cache_, context.device, context.queues), queues_(context.queues) {}

    [[nodiscard]] StrategyTraits traits() const override {
        // A reservation that never got a page is kept for good, and a few larger ones would use up all addresses.
        constexpr Bytes kHarmlessReservation{std::uint64_t{1} << 50U};
        return {.understands = Understands::StreamOrder,
                .recovers = !options_.is_expandable || options_.reservation <= kHarmlessReservation,
                .has_owned_segments = true,
                .waits_in_flush = true};
    }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(torch::kGranule, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const std::optional<Bytes> size = options_.rounding.round(request.size);
        if (!size) {
            return Placement::refused(Status::OutOfMemory);
        }
        FreeList& list = cache_.list_for(request.queue, request.pool, *size <= torch::kLargestSmall);
        BlockRef block = take_cached(list, *size);
        if (block == BlockRef::None) [[unlikely]] {
            block = obtain(list, *size);
        }
        if (block == BlockRef::None) [[unlikely]] {
            return Placement::refused(supply_.exceeds_reservation(list, *size) ? Status::OverLimit
                                                                               : Status::OutOfMemory);
        }
        if (is_worth_splitting(list, *size, cache_[block].size() - *size)) {
            cache_.put(cache_.split(block, *size), BlockState::Free);
        }
        return placement_of(block);
    }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        cache_.put(BlockRef{handle.token}, BlockState::Free);
    }

    void expect_frees(Handle soon, Handle later) const override {
        const Block& block = cache_[BlockRef{soon.token}];
        prefetch_both_ends(cache_[block.below]);
        prefetch_both_ends(cache_[block.above]);
        if (soon.segment != SegmentId::None) {
            prefetch_both_ends(cache_.home_of(BlockRef{soon.token}));
        }
        prefetch_both_ends(cache_[BlockRef{later.token}]);
    }

    void trim() override { supply_.flush(); }
    void describe_pool(TextId pool, PoolTraits traits) override { cache_.describe_pool(pool, traits); }
    void disown(TextId pool) override { supply_.disown(pool); }
    void trim_pool(TextId pool) override { supply_.flush_pool(pool); }

    [[nodiscard]] QueueId receiving_queue(Handle handle, QueueId /*freeing_queue*/) const override {
        return cache_.home_of(BlockRef{handle.token}).list->queue;
    }

    std::vector<Placement> adopt(const AdoptedSegment& adopted) override {
        BlockRef rest =
            cache_.add_segment(adopted.segment, cache_.list_for(adopted.queue, adopted.pool, adopted.is_small));
        // Cuts off what lies below `end`, and gives it that state.
        const auto cut = [&](Offset end, BlockState state) {
            const BlockRef low = rest;
            if (low != BlockRef::None && cache_[low].range.start < end) {
                rest = end < cache_[low].range.end ? cache_.split(low, end - cache_[low].range.start) : BlockRef::None;
                if (state != BlockState::Taken) {
                    cache_.put(low, state);
                }
            }
            return low;
        };
        std::vector<Placement> placements;
        auto block = adopted.blocks.begin();
        for (const Range run : adopted.memory) {
            supply_.note_adopted(run.length());
            cut(run.start, BlockState::Unmapped);
            for (; block != adopted.blocks.end() && block->start < run.end; ++block) {
                cut(block->start, BlockState::Free);
                placements.push_back(placement_of(cut(block->end, BlockState::Taken)));
            }
            cut(run.end, BlockState::Free);
        }
        cut(Offset{} + adopted.segment.size, BlockState::Unmapped);
        return placements;
    }

private:
    [[nodiscard]] Placement placement_of(BlockRef block) const {
        return {cache_[block].range.start, cache_[block].size(), {cache_.home_of(block).segment.id, raw(block)}};
    }

    BlockRef take_cached(const FreeList& list, Bytes size) {
        if (!list.is_small && !list.is_private) {
            cache_.count_search();
        }
        auto entry = list.blocks.locate(two_part_key(raw(size), 0)).after();
        // The growing end of an expandable segment is kept for last. With the option off, all of it is passed over.
        while (
            list.plain_segments < list.segments && entry && cache_.is_expandable(entry.value()) &&
            (!options_.is_expandable || (entry.next() && reach_of(entry.next().value()) < reach_of(entry.value())))) {
            entry = entry.next();
        }
        if (!entry || is_too_large(cache_[entry.value()].size(), size)) {
            return BlockRef::None;
        }
        const BlockRef block = entry.value();
        cache_.take(block);
        return block;
    }

    [[nodiscard]] Bytes reach_of(BlockRef block) const {
        const Block& above = cache_[cache_[block].above];
        return cache_[block].size() + (above.state == BlockState::Unmapped ? above.size() : 0_B);
    }

    [[nodiscard]] bool is_too_large(Bytes block, Bytes request) const {
        return request < options_.max_split ? block >= options_.max_split
                                            : block - request >= options_.max_non_split_rounding;
    }

    [[nodiscard]] bool is_worth_splitting(const FreeList& list, Bytes request, Bytes surplus) const {
        if (list.is_small || (options_.is_expandable && !list.pool.has_own_allocator)) {
            return surplus >= torch::kGranule;
        }
        return surplus > torch::kLargestSurplus && request < options_.max_split;
    }

    /// The retry ladder. The cache is not searched again on the way.
    BlockRef obtain(FreeList& list, Bytes size) {
        supply_.collect_garbage();
        BlockRef block = supply_.grow(list, size);
        if (block == BlockRef::None && supply_.release_oversized(list, size)) {
            block = supply_.grow(list, size);
        }
        if (block == BlockRef::None && !list.pool.is_captured) {
            queues_.finish_pending();
            supply_.flush();
            block = supply_.grow(list, size);
        }
        return block;
    }

    Options options_;
    Cache cache_;
    Supply supply_;
    Queues& queues_;
};

Bytes growth_for(const Settings& settings, Bytes request) {
    const Options options(settings, kUnknownCapacity);
    return torch::segment_size(options.rounding.round(request).value_or(request), options.large_segment);
}

} // namespace
} // namespace caching

StrategyInfo caching_info() {
    return {
        .name = "caching",
        .models = "PyTorch",
        .summary =
            "Best fit among each stream's cached blocks. Its parameters are the keys of PYTORCH_CUDA_ALLOC_CONF.",
        .parameters = caching::parameters(),
        .create = create<caching::Caching>,
        .translate = caching::translate,
        .review = caching::review,
        .ceiling = [](const Settings& settings, Bytes capacity) { return caching::Options(settings, capacity).limit; },
        .growth_for = caching::growth_for,
        .failure_message = caching::failure_message,
        .can_adopt = true,
        .unrecorded_variants = {"tie=age"},
        .usual_alternatives = {"", "expandable_segments=True", "max_split_size_mb=128", "max_split_size_mb=512",
                               "roundup_power2_divisions=4"},
        .release_keys = {"tie", "expandable_private_pools", "platform"},
        .inherited_keys = {"per_process_memory_fraction"},
        .capacity_keys = {"per_process_memory_fraction", kCollectionKey, "expandable_segments_reserve"},
        .hidden_size = {.key = "collection_start",
                        .setting = kCollectionKey,
                        .candidates = possible_collection_starts,
                        .doubt = "Garbage collection is the likely cause: a snapshot does not show how long blocks "
                                 "had been idle when it began",
                        .proviso = "This holds only while the program keeps its memory fraction, on a GPU of the "
                                   "same size, since collection depends on them"},
        .breaks_ties_by_address = true,
        .advice_for = [](const Settings& /*settings*/) { return &caching::advice; }};
}

} // namespace allocsim
