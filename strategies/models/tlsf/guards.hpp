#pragma once

#include "strategies/structures/pool.hpp"
#include "traces/model/timelines.hpp"

#include <initializer_list>
#include <utility>

namespace allocsim::tlsf {

/// What stands between a free block and its reuse: a frontier, and perhaps a taint. Each has one owner.
/// Most blocks have none, which costs nothing.
enum class Guard : std::uint32_t { None = 0 };

/// Owns the guards of one allocator, and the rules for joining and testing them.
class Guards {
public:
    Guards(const Timelines& timelines, std::size_t frontier_capacity, bool taint_clears);

    [[nodiscard]] bool taint_clears() const { return taint_clears_; }

    Guard make(Frontier after);
    Guard copy(Guard guard);
    void drop(Guard guard);
    /// Consumes the guards of the parts of one merge. They are joined at once, since a taint that
    /// two of them would cause must not clear before the third is added.
    Guard join(std::initializer_list<Guard> parts);
    /// May clear the guard's taint.
    bool admits(Guard guard, QueueId queue);

    struct Bar {
        /// Under a taint, only the entry that must be signalled next, if the taint can clear at all.
        Frontier entries;
        bool is_taint = false;
    };
    /// What keeps queues from the block. May clear the guard's taint.
    Bar bar_of(Guard guard);

private:
    struct State {
        /// Sorted by queue. A taint that can clear does so once all of these are signalled.
        std::vector<FrontierEntry> frontier;
        bool is_tainted = false;
    };

    void settle_taint(State& state) const;

    const Timelines& timelines_;
    std::size_t frontier_capacity_;
    bool taint_clears_;
    Pool<State> states_;
};

} // namespace allocsim::tlsf
