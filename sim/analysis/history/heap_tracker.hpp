#pragma once

#include "sim/analysis/busy_bytes.hpp"
#include "sim/analysis/granted_bytes.hpp"
#include "sim/analysis/history/history.hpp"
#include "sim/engine/run.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Follows a heap, and notes each span. Unlike a `Ledger`, it knows all five parts at every instant, without a walk.
/// They are those of `break_down`, unless blocks overlap or lie out of bounds.
class HeapTracker {
public:
    /// `categories` are the blocks', or empty.
    HeapTracker(const Trace& trace, const RunStart& start, std::span<const Category> categories);
    HeapTracker(const HeapTracker&) = delete;
    HeapTracker& operator=(const HeapTracker&) = delete;
    ~HeapTracker() = default;

    void move_to(Tick now) { now_ = now; }
    /// `event` is the position of an alloc, whether or not it was served.
    void grant(std::size_t event, const Placement& placement);
    void free(std::size_t event, Frontier after);
    void signal(FrontierEntry reached);
    void call(const DeviceCall& call);

    [[nodiscard]] Sample sample() const;
    void finish(RunHistory& history);

private:
    struct SegmentUse {
        Bytes held;
        Bytes pending;
        std::uint64_t blocks = 0;

        [[nodiscard]] Bytes idle() const { return blocks == 0 && pending == 0_B ? held : 0_B; }
    };

    template <class Change>
    void change_segment(SegmentId segment, Change change);
    void add_held(SegmentId segment, Bytes size);
    void clear_pending(const Extent& extent);
    void end_pending(const Extent& piece, Tick since);

    const Trace& trace_;
    Bytes page_size_;
    std::span<const Category> categories_;
    CategoryBytes by_category_;
    /// The footprint is the bytes ever granted, and not what the driver gave. For a driver's pool, they only
    /// give the map its addresses.
    bool grows_by_grants_;
    Tick now_ = Tick::Start;
    Timelines timelines_;
    /// By slot: an index of `spans_.blocks`, if its request was served.
    std::vector<std::optional<std::uint32_t>> live_;
    std::vector<SegmentUse> segments_;
    std::vector<Address> addresses_;
    RangeMap<Tick> held_;
    /// Labelled with the ticks of their frees.
    BusyBytes<Tick> busy_;
    GrantedBytes ever_granted_;
    Spans spans_;
    std::uint32_t allocs_ = 0;
    // Wide, because a faulty strategy can grant the same bytes any number of times.
    Uint128 requested_ = 0;
    Uint128 rounding_ = 0;
    Bytes footprint_;
    Bytes pending_;
    Bytes idle_;
};

} // namespace allocsim
