#pragma once

#include "sim/hardware/heaps/checker.hpp"
#include "strategies/interface/strategy.hpp"
#include "strategies/structures/range_map.hpp"
#include "traces/model/trace.hpp"

#include <functional>
#include <map>

namespace allocsim {

/// Fills each block on its queue, and checks it on each queue of its frontier.
///
/// It plays the worst schedule that the trace allows: fills at once, and a check only when a signal, a legal reuse or
/// the release of its memory needs it. Checks wait here, not in the streams, so nothing can deadlock.
class ContentVerifier {
public:
    /// Empty for bytes that are not all held, which must not be touched.
    using Locate = std::function<std::optional<Address>(const Extent&)>;

    ContentVerifier(const Trace& trace, const Timelines& timelines, Streams& streams, const HostBuffer& staging,
                    Locate locate);

    void requested(std::size_t event, const Placement& placement);
    void freed(Slot slot, QueueId queue, Frontier after);
    void signalled(FrontierEntry reached);
    /// Submits the checks of freed blocks in memory that is about to go, and returns where they end.
    std::vector<StreamPoint> settle(const Extent& extent);
    /// Checks all that is left, live blocks too.
    TouchResult finish();

private:
    struct Block {
        std::size_t event = 0;
        BlockId id{};
        Extent extent;
        /// What its checks must follow: its own fill, and those that overwrote it unsafely.
        std::vector<StreamPoint> fills;
    };
    struct Use {
        FrontierEntry until;
        /// Empty while the check is held.
        std::optional<StreamPoint> checked{};
    };
    struct Freed {
        Block block;
        std::vector<Use> uses;
        /// How many of its bytes no later block has had.
        Bytes carried;
    };
    using FreedRef = std::shared_ptr<Freed>;

    StreamPoint check(const Block& block, QueueId queue);
    StreamPoint check_once(const Freed& freed, Use& use);
    /// The freed blocks that last had these bytes. They have them no longer.
    std::vector<FreedRef> displace(const Extent& extent);

    const Trace& trace_;
    const Timelines& timelines_;
    Streams& streams_;
    Checker checker_;
    Locate locate_;
    /// By slot.
    std::vector<std::optional<Block>> live_;
    RangeMap<BlockId> last_freed_;
    /// By block, while it has bytes in `last_freed_`.
    IntMap<FreedRef> freed_;
    /// Freed blocks that an unsafe reuse has displaced while a check was held.
    std::vector<FreedRef> overwritten_;
    /// With the position among the block's uses.
    std::multimap<std::pair<QueueId, QueueValue>, std::pair<FreedRef, std::size_t>> held_;
    std::uint32_t requests_ = 0;
    std::uint64_t filled_ = 0;
};

} // namespace allocsim
