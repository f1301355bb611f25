#pragma once

#include "sim/analysis/breakdown.hpp"
#include "sim/analysis/busy_bytes.hpp"
#include "sim/analysis/granted_bytes.hpp"
#include "sim/engine/run.hpp"
#include "traces/base/containers/prefetch.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// The state of the heap, rebuilt from the trace and the run alone.
///
/// It can remember one moment at no cost: each thing is stamped with the epoch in which it appeared, and is
/// copied aside when it goes only if it is older than that moment. So a peak needs no second pass.
class Ledger {
public:
    Ledger(const Trace& trace, const RunStart& start);
    Ledger(const Ledger&) = delete;
    Ledger& operator=(const Ledger&) = delete;
    ~Ledger() = default;

    [[nodiscard]] Bytes requested() const { return Bytes{saturate(requested_)}; }
    [[nodiscard]] Bytes allocated() const { return Bytes{saturate(allocated_)}; }
    [[nodiscard]] Bytes reserved() const { return reserved_; }
    [[nodiscard]] Bytes footprint() const { return start_.traits.is_fixed_range ? ever_granted_.total() : reserved_; }

    /// False if the slot's request failed.
    [[nodiscard]] bool is_live(Slot slot) const { return blocks_[raw(slot)].id != kNoBlock; }
    [[nodiscard]] GrantedBlock block_in(Slot slot) const { return blocks_[raw(slot)].whole(); }
    /// The slot may be one past the last.
    void prefetch(Slot slot) const { prefetch_object(blocks_[raw(slot)]); }

    [[nodiscard]] bool has_segments() const { return start_.traits.has_segments; }
    /// Whether all of the extent is in memory that the strategy reserved or mapped.
    [[nodiscard]] bool holds(const Extent& extent) const {
        const Bytes size = raw(extent.segment) < plain_sizes_.size() ? plain_sizes_[raw(extent.segment)] : 0_B;
        return size > 0_B ? extent.range.end <= Offset{} + size : is_mapped(extent);
    }

    [[nodiscard]] bool has_busy_bytes() const { return !busy_.empty(); }
    /// The lowest block whose free makes some of these bytes unsafe for the queue.
    [[nodiscard, gnu::noinline]] std::optional<BlockId> unsafe_for(const Extent& extent, QueueId queue) const;

    /// Ids must rise.
    void grant(Slot slot, const GrantedBlock& block) {
        blocks_[raw(slot)] = {block.extent.range, block.requested, block.extent.segment, block.id};
        next_block_ = BlockId{raw(block.id) + 1};
        requested_ += raw(block.requested);
        allocated_ += raw(block.extent.range.length());
        if (start_.traits.is_fixed_range) {
            ever_granted_.add(block.extent);
        }
    }

    void free(Slot slot, Frontier after) {
        LiveBlock& live = blocks_[raw(slot)];
        requested_ -= raw(live.requested);
        allocated_ -= raw(live.range.length());
        if (live.id < first_new_block_) {
            gone_.live.push_back(live.whole());
        }
        if (!after.empty() || !busy_.empty()) {
            set_frontier(live.whole(), after);
        }
        live.id = kNoBlock;
    }

    void signal(FrontierEntry reached);
    void wait(QueueId queue, FrontierEntry awaited) { timelines_.wait(queue, awaited); }
    void add_memory(const DeviceCall& call);
    void remove_memory(const Extent& extent);

    /// Replaces the remembered moment with this one.
    void remember() {
        ++epoch_;
        first_new_block_ = next_block_;
        gone_.scope.clear();
        gone_.live.clear();
        gone_.busy.clear();
    }

    /// The footprint at the remembered moment, since which a fixed range's footprint must not have grown.
    [[nodiscard]] HeapPicture remembered_footprint() const {
        return as_footprint(picture_before(epoch_, first_new_block_, gone_));
    }
    [[nodiscard]] HeapPicture present_footprint() const { return as_footprint(all_held()); }
    /// All that is held now.
    [[nodiscard]] HeapPicture all_held() const { return picture_before(kNever, kNoBlock, {}); }

private:
    using Epoch = std::uint64_t;
    static constexpr Epoch kNever = kMaxUint64;
    static constexpr BlockId kNoBlock{std::numeric_limits<std::uint32_t>::max()};

    /// Packed into half a cache line. Its id tells its age.
    struct alignas(32) LiveBlock {
        Range range;
        Bytes requested;
        SegmentId segment{};
        BlockId id = kNoBlock;

        [[nodiscard]] GrantedBlock whole() const { return {{segment, range}, requested, id}; }
    };

    struct Held {
        Epoch born = 0;
    };
    struct BusyFree {
        Epoch born = 0;
        BlockId block{};
    };

    [[nodiscard, gnu::noinline]] bool is_mapped(const Extent& extent) const;
    void set_frontier(const GrantedBlock& block, Frontier after);
    void clear_busy(const Extent& extent);
    void note_idle(const Extent& piece, const BusyFree& freed);
    [[nodiscard]] HeapPicture picture_before(Epoch epoch, BlockId first_new, HeapPicture gone) const;
    [[nodiscard]] HeapPicture as_footprint(HeapPicture picture) const;

    RunStart start_;
    Timelines timelines_;
    /// By slot, and one more to prefetch.
    std::vector<LiveBlock> blocks_;
    RangeMap<Held> held_;
    /// By segment: what was asked for, without rounding to pages, while it is held. A mappable one has 0.
    std::vector<Bytes> plain_sizes_;
    BusyBytes<BusyFree> busy_;
    GrantedBytes ever_granted_;
    // Wide, because a faulty strategy can grant the same bytes any number of times.
    Uint128 requested_ = 0;
    Uint128 allocated_ = 0;
    Bytes reserved_;
    Epoch epoch_ = 0;
    BlockId next_block_{};
    /// Since the remembered moment.
    BlockId first_new_block_{};
    /// What the remembered moment had and is no more.
    HeapPicture gone_;
};

} // namespace allocsim
