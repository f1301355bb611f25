#pragma once

#include "sim/engine/run.hpp"
#include "strategies/structures/range_map.hpp"
#include "traces/model/trace.hpp"

#include <queue>

namespace allocsim {

/// Knows which freed bytes are still busy, and so which of the trace's later signals a starved host waits for.
class StallPlanner {
public:
    StallPlanner(const Trace& trace, const Timelines& timelines);

    /// The block's range may be left empty in a segment that is not mappable.
    void note_free(const Extent& block, Frontier after);
    /// The segment's bytes are no longer busy.
    void note_release(SegmentId segment);
    void note_unmap(const Extent& pages);

    /// The next stall of a request made at `now`, if a signal is left that would complete a busy entry.
    std::optional<Stall> next(Nanos now);

private:
    struct BusyEntry {
        FrontierEntry entry;
        Extent block;
        /// How many unmaps came before its free.
        std::uint64_t earlier_unmaps = 0;
        /// The event that completes it, once that has been looked up.
        std::size_t signal = 0;

        bool operator<(const BusyEntry& other) const { return signal > other.signal; }
    };

    [[nodiscard]] bool is_busy(const BusyEntry& busy) const;
    [[nodiscard]] bool is_unmapped_since(const BusyEntry& busy) const;
    void index_signals();
    void schedule_recent();

    const Trace& trace_;
    const Timelines& timelines_;
    /// Most runs never stall, so entries wait here, unsorted, until one does.
    std::vector<BusyEntry> recent_;
    std::size_t prune_at_ = 0;
    std::priority_queue<BusyEntry> by_signal_;
    /// By queue: the highest value that a free named, and the events that advance it.
    std::vector<QueueValue> highest_named_;
    std::vector<std::vector<std::size_t>> signals_;
    std::vector<bool> is_released_;
    /// The number of each byte's latest unmap, from 1.
    RangeMap<std::uint64_t> unmapped_;
    std::uint64_t unmaps_ = 0;
    Nanos stalled_until_;
};

} // namespace allocsim
