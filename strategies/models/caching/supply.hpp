#pragma once

#include "strategies/models/caching/cache.hpp"

namespace allocsim::caching {

/// Moves memory between the driver and the cache.
class Supply {
public:
    Supply(const Options& options, Cache& cache, Device& device, const Queues& queues)
        : options_(options), cache_(cache), device_(device), queues_(queues) {}

    /// Whether a request of that rounded size is larger than an expandable segment can ever be.
    [[nodiscard]] bool exceeds_reservation(const FreeList& list, Bytes size) const;

    /// A taken block of at least `size` bytes from new memory, or none.
    BlockRef grow(FreeList& list, Bytes size);
    void note_adopted(Bytes size) { reserved_ += size; }

    void collect_garbage();
    /// Releases unsplit blocks of the list to make room for `size`; returns whether that freed enough.
    bool release_oversized(const FreeList& list, Bytes size);
    /// Of the default pool, and then of the private pools that nothing owns.
    void flush();
    void flush_pool(TextId pool);
    /// Flushes take such pools in the order of their latest calls of this.
    void disown(TextId pool);

private:
    [[nodiscard]] bool expands(const FreeList& list) const;
    BlockRef expand(FreeList& list, Bytes size);
    BlockRef place_to_expand(FreeList& list, Bytes size);
    BlockRef map_low_end(BlockRef unmapped, Bytes wanted);
    [[nodiscard]] std::vector<BlockRef> in_flush_order(std::vector<BlockRef> blocks) const;
    void give_back(const std::vector<BlockRef>& releasable);
    void release(BlockRef free);
    void unmap(BlockRef free);

    const Options& options_;
    Cache& cache_;
    Device& device_;
    const Queues& queues_;
    Bytes reserved_;
    std::vector<TextId> ownerless_;
};

} // namespace allocsim::caching
