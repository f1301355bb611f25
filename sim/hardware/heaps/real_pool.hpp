#pragma once

#include "sim/hardware/heaps/figures.hpp"
#include "sim/hardware/heaps/streams.hpp"
#include "strategies/structures/range_map.hpp"

#include <functional>
#include <map>

namespace allocsim {

/// The driver's pool on the trace's queues, held to a capacity.
class RealPool final : public StreamPool {
public:
    /// Submits the work that a block's free must follow.
    using Settle = std::function<std::vector<StreamPoint>(const Extent&)>;

    RealPool(std::unique_ptr<MemoryPool> pool, Driver& driver, Streams& streams, Bytes capacity,
             HardwareFigures& figures, Settle settle)
        : pool_(std::move(pool)), driver_(driver), streams_(streams), capacity_(capacity), figures_(figures),
          settle_(std::move(settle)) {}
    RealPool(const RealPool&) = delete;
    RealPool& operator=(const RealPool&) = delete;
    ~RealPool() override;

    std::optional<Address> allocate(Bytes size, QueueId queue) override;
    void free(Address address, QueueId queue, bool is_idle) override;
    void trim() override;
    /// Outside the measured calls.
    void free_all();

private:
    struct Block {
        Bytes size;
        StreamPoint made;
    };
    using Blocks = std::map<Address, Block>;

    std::optional<Address> allocate_within_capacity(Bytes size, QueueId queue);
    StreamPoint give_back(Blocks::iterator block, QueueId queue);

    std::unique_ptr<MemoryPool> pool_;
    Driver& driver_;
    Streams& streams_;
    Bytes capacity_;
    HardwareFigures& figures_;
    Settle settle_;
    Blocks blocks_;
    Bytes live_;
    /// Each queue's last free of an idle block.
    std::map<QueueId, StreamPoint> idle_frees_;
};

} // namespace allocsim
