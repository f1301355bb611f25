#pragma once

#include "strategies/models/caching/cache.hpp"

namespace allocsim::caching {

/// Moves memory between the driver and the cache.
class Supply {
public:
    Supply(const Options& options, Cache& cache, Device& device, const Queues& queues)
        : options_(options), cache_(cache), device_(device), queues_(queues) {}

    /// Whether the memory fraction forbids growing for a request of that rounded size.
    [[nodiscard]] bool is_over_limit(Bytes size) const;
    /// A taken block of at least `size` bytes from new memory, or none.
    BlockRef grow(FreeList& list, Bytes size);
    void note_adopted(Bytes size) { reserved_ += size; }

    void collect_garbage();
    /// Releases unsplit blocks of the list to make room for `size`; returns whether that freed enough.
    bool release_oversized(const FreeList& list, Bytes size);
    void flush();

private:
    [[nodiscard]] Bytes segment_size_for(Bytes size) const;
    BlockRef expand(FreeList& list, Bytes size);
    BlockRef place_to_expand(FreeList& list, Bytes size);
    BlockRef map_low_end(BlockRef unmapped, Bytes wanted);
    std::vector<BlockRef> spare_in_order(Spare kind);
    void release(BlockRef free);
    void unmap(BlockRef free);

    const Options& options_;
    Cache& cache_;
    Device& device_;
    const Queues& queues_;
    Bytes reserved_;
};

} // namespace allocsim::caching
