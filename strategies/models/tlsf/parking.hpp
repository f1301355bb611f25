#pragma once

#include "strategies/interface/strategy.hpp"
#include "strategies/models/tlsf/runs.hpp"
#include "traces/base/containers/sorted_map.hpp"

namespace allocsim::tlsf {

/// The parked blocks of one allocator. It widens their audiences as queues signal and wait.
///
/// A block with one busy entry can have that entry as its audience, which then keeps itself up to date. But a search
/// tests each timeline that is named in this way, so it is kept for a few timelines and for entries that many queues
/// have waited for. Other audiences list their queues, and their entries are watched.
class Parking final : public QueueWatcher {
public:
    Parking(const Timelines& timelines, Guards& guards) : timelines_(timelines), guards_(guards), runs_(timelines) {}

    Runs& runs() { return runs_; }
    /// A run of one block. Every search stops at one that `is_for_everyone`.
    Run park(Guard guard, Tile tile, Bytes length, bool is_for_everyone);
    /// For a block that has left its run, before its guard changes.
    void forget(Guard guard);

    void signalled(FrontierEntry reached) override;
    void waits(QueueId queue, FrontierEntry awaited) override;

private:
    static constexpr std::size_t kFewTimelines = 4;
    static constexpr std::size_t kManyWaiters = 4;

    /// Ordered by timeline, then by value, then by what is kept there.
    template <class Item>
    using ByEntry = SortedMap<Uint128, Item>;

    struct Survey {
        Audience audience;
        /// Whether a signal or a wait could widen the audience unseen.
        bool needs_watch = false;
    };

    Survey survey(Guard guard);
    bool is_among_few(QueueId timeline);
    /// Stops counting at `kManyWaiters`.
    [[nodiscard]] std::size_t count_waiters(FrontierEntry entry) const;
    [[nodiscard]] std::size_t count_busy(Frontier frontier) const;
    ByEntry<Guard>& watch_list(const Guards::Bar& bar) { return bar.is_taint ? tainted_ : watched_; }
    void watch(Guard guard);
    void review(Guard guard);

    const Timelines& timelines_;
    Guards& guards_;
    Runs runs_;
    ByEntry<Guard> watched_;
    /// Apart, since no wait helps them. Each is watched at one entry at a time.
    ByEntry<Guard> tainted_;
    /// Each queue's highest wait on each timeline, to go through and to look up.
    ByEntry<QueueId> waiters_;
    IntMap<QueueValue> highest_waits_;
    std::vector<QueueId> few_timelines_;
};

} // namespace allocsim::tlsf
