#pragma once

#include "traces/base/units.hpp"

namespace allocsim {

struct PoolOptions {
    /// At a synchronisation the pool gives back the idle memory that it holds beyond this.
    Bytes release_threshold;
    /// Whether a stream may take what another has freed just because that one happens to have finished.
    bool is_opportunistic = false;
};

/// A driver's own stream-ordered pool. It shows addresses, and no segments.
class StreamPool {
public:
    /// What the drivers guarantee.
    static constexpr Bytes kAlignment{256};

    virtual ~StreamPool() = default;

    virtual std::optional<Address> allocate(Bytes size, QueueId queue) = 0;
    /// In the order of the queue. If the block is idle, every queue may have its bytes from now on.
    virtual void free(Address address, QueueId queue, bool is_idle) = 0;
    virtual void trim() = 0;
};

} // namespace allocsim
