#pragma once

#include "traces/formats/snapshot/device_state.hpp"

#include <tuple>

namespace allocsim::snapshot {

/// The memory that the allocator holds, followed backwards in time. Its methods throw InputError for a contradiction.
class HeldMemory {
public:
    HeldMemory(const std::vector<Memory>& final_memory, const RecordedSettings& settings);

    [[nodiscard]] Bytes total() const { return total_; }
    /// Null unless one segment, or one mapped run, holds the whole range.
    Memory* holding(AddressRange range);

    /// Null if it holds for no piece.
    template <class Predicate>
    [[nodiscard]] const Memory* find(Predicate holds) const {
        const auto found = std::ranges::find_if(pieces_, [&](const auto& entry) { return holds(entry.second); });
        return found != pieces_.end() ? &found->second : nullptr;
    }

    /// Undoes a `segment_alloc` or a `segment_map`, and returns the pool that it was for.
    /// `is_small` is the class of the request that it served, if that is known.
    TextId undo_growth(const HistoryEvent& event, std::optional<bool> is_small);
    /// Undoes a `segment_free` or a `segment_unmap`.
    void undo_release(const HistoryEvent& event);

    /// With the mapped runs of each reservation together, and no blocks yet.
    [[nodiscard]] std::vector<StartSegment> segments(const TraceBuilder& builder) const;

private:
    using Pieces = std::map<Address, Memory>;
    /// The free list that an expandable segment belongs to.
    using ListKey = std::tuple<QueueId, TextId, bool>;

    static bool may_join(const Memory& a, const Memory& b);
    [[nodiscard]] bool guess_is_small(const Memory& run) const;
    void join_with_next(Pieces::iterator low);

    Pieces pieces_;
    Bytes total_;
    Bytes large_page_;
    Bytes reservation_;
    /// The lowest address that is mapped later in the reservation that each list has now.
    std::map<ListKey, Address> lowest_mapped_;
};

} // namespace allocsim::snapshot
