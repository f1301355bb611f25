#pragma once

#include "strategies/interface/strategy.hpp"
#include "strategies/models/caching/options.hpp"
#include "strategies/structures/pool.hpp"
#include "traces/base/containers/sorted_map.hpp"

#include <deque>
#include <map>

namespace allocsim::caching {

enum class BlockRef : std::uint32_t { None = 0 };
enum class BlockState : std::uint8_t { Gone, Taken, Free, Unmapped };
/// What the default pool can give back: the large whole segments, which garbage collection takes too, and the rest.
enum class Spare : std::uint8_t { Collectable, Other };

/// An unmapped block.
struct Vacancy {
    static constexpr Bytes kUnmeasured{kMaxUint64};

    /// At least the length of the free and unmapped blocks in a row from it, or from a free block just below it.
    /// If it is unmeasured, so are the vacancies below it in that row.
    Bytes weight = kUnmeasured;
    BlockRef block{};
};

/// The cached blocks of one pool, size class and stream.
struct FreeList {
    QueueId queue{};
    bool is_private = false;
    bool is_small = false;
    PoolTraits pool;
    /// The unit in which its expandable segments are mapped.
    Bytes page;
    /// By size, then by the tie rule.
    SortedMap<Uint128, BlockRef> blocks;
    /// By address, then by age.
    SortedMap<Uint128, Vacancy> unmapped;
    std::size_t segments = 0;
    /// How many of those are not expandable.
    std::size_t plain_segments = 0;
};

struct HeldSegment {
    Segment segment;
    FreeList* list = nullptr;
    /// A block's offset added to this orders it by the tie rule.
    std::uint64_t tie_base = 0;
};

struct Block {
    Range range;
    /// When it entered its list: for a free block the count of searches, for an unmapped one that of vacancies.
    std::uint64_t cached_at = 0;
    BlockRef below = BlockRef::None;
    BlockRef above = BlockRef::None;
    std::uint32_t segment = 0;
    /// Of a free block, in its list.
    Bookmark bookmark{};
    BlockState state = BlockState::Gone;
    /// Whether its `Vacancy` has a measured weight.
    bool is_measured = false;
    /// By `Spare`: whether its place is in that list of `Cache::maybe_spare_`. This outlasts the block.
    std::array<bool, 2> is_noted{};

    [[nodiscard]] Bytes size() const { return range.length(); }
};

/// Segments tiled by blocks, and the lists of those that are free. It makes no choice and no driver call.
/// A block that is `Taken` is in no list: it is in use, or the caller is working on it.
class Cache {
public:
    explicit Cache(const Options& options) : options_(options) { blocks_.add({}); }

    /// `BlockRef::None` is a block that is `Gone`. The reference lasts until the next change.
    const Block& operator[](BlockRef ref) const { return blocks_[raw(ref)]; }
    [[nodiscard]] const HeldSegment& home_of(BlockRef ref) const { return segments_[(*this)[ref].segment]; }
    [[nodiscard]] bool is_expandable(BlockRef ref) const { return home_of(ref).segment.is_mappable; }
    [[nodiscard]] bool fills_segment(BlockRef ref) const {
        return (*this)[ref].below == BlockRef::None && (*this)[ref].above == BlockRef::None;
    }
    [[nodiscard]] Uint128 list_key(BlockRef ref) const {
        return two_part_key(raw((*this)[ref].size()), home_of(ref).tie_base + raw((*this)[ref].range.start));
    }
    /// The whole pages in a block of an expandable segment.
    [[nodiscard]] Range pages_in(BlockRef ref) const;

    FreeList& list_for(QueueId queue, TextId pool, bool is_small);
    /// Comes before the pool has a list.
    void describe_pool(TextId pool, PoolTraits traits) { private_pools_[pool].traits = traits; }
    const std::vector<FreeList*>& lists_of(TextId private_pool) { return private_pools_[private_pool].lists; }
    /// Whether it is free, and all of a segment or has a whole page.
    [[nodiscard]] bool is_releasable(BlockRef ref) const;

    /// Returns one taken block over all of it.
    BlockRef add_segment(const Segment& segment, FreeList& list);
    /// Takes a taken block that fills its segment.
    Segment remove_segment(BlockRef ref);

    /// From its list.
    void take(BlockRef ref);
    /// Keeps the low `length` bytes in a taken block, and returns the rest as another.
    BlockRef split(BlockRef ref, Bytes length);
    /// Makes a taken block `Free` or `Unmapped`, joined with its neighbours in that state, and returns the whole.
    BlockRef put(BlockRef ref, BlockState state);

    /// The first block from which free and unmapped ones, with at least one unmapped, add up to `size`, or none.
    BlockRef first_vacant_row(FreeList& list, Bytes size);

    /// The free blocks that hold something of that kind to give back, in no order.
    const std::vector<BlockRef>& spare(Spare kind);

    /// Ages the default pool's large blocks.
    void count_search() { ++searches_; }
    [[nodiscard]] std::uint64_t age_of(BlockRef ref) const { return searches_ - (*this)[ref].cached_at; }

private:
    struct PrivatePool {
        PoolTraits traits;
        std::vector<FreeList*> lists;
    };
    Block& at(BlockRef ref) { return blocks_[raw(ref)]; }
    BlockRef new_block(const Block& block);
    void absorb_above(BlockRef ref);
    [[nodiscard]] std::optional<Spare> spare_kind(BlockRef ref) const;
    [[nodiscard]] bool is_vacant(BlockRef ref) const;
    [[nodiscard]] Uint128 vacancy_key(BlockRef ref) const;
    [[nodiscard]] BlockRef row_start(BlockRef unmapped) const;
    void weigh(BlockRef unmapped, Bytes weight);
    void forget_weights_around(BlockRef ref);

    const Options& options_;
    Pool<Block> blocks_;
    Pool<HeldSegment> segments_;
    std::deque<FreeList> lists_;
    IntMap<FreeList*> list_index_;
    std::map<TextId, PrivatePool> private_pools_;
    /// By `Spare`, so that a flush or a collection need not walk every list, as the original's do.
    std::array<std::vector<BlockRef>, 2> maybe_spare_;
    /// The sizes of all segments ever obtained: laid end to end, they are in order of age.
    std::uint64_t obtained_ = 0;
    std::uint64_t searches_ = 0;
    std::uint64_t vacancies_ = 0;
};

} // namespace allocsim::caching
