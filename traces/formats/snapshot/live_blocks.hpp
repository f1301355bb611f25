#pragma once

#include "traces/base/containers/sorted_map.hpp"
#include "traces/formats/snapshot/device_state.hpp"

namespace allocsim::snapshot {

/// The blocks that are in use or pending, followed backwards in time. Its methods throw InputError for a contradiction.
class LiveBlocks {
public:
    struct Block {
        Bytes requested;
        /// The true length of a block of the final state. Of any other: how far off the first block to land just
        /// behind it began, or 0.
        Bytes length;
        Label label{};
        bool is_final = false;
        bool is_let_go = false;

        [[nodiscard]] Bytes least_length() const { return is_final ? length : requested; }
    };

    explicit LiveBlocks(const DeviceState& device);

    [[nodiscard]] bool has_block_at(Address address) const;
    [[nodiscard]] bool overlaps(AddressRange range) const;
    /// The bytes around a free address that are surely free too, within that memory.
    [[nodiscard]] AddressRange hole_around(Address address, const Memory& memory) const;
    /// Whether a flush would give back some of that memory.
    [[nodiscard]] bool is_releasable(const Memory& memory) const;

    void undo_alloc(const HistoryEvent& event);
    void undo_free_requested(const HistoryEvent& event);
    void undo_free_completed(const HistoryEvent& event);

    /// Calls `visit(address, block, room)` for those in the range, rising. `room` reaches to the next block.
    template <class Visit>
    void for_each_in(AddressRange range, Visit visit) const {
        for (auto at = blocks_.locate(raw(range.address)).after(); at && Address{at.key()} < range.end();
             at = at.next()) {
            const Address limit = at.next() ? std::min(Address{at.next().key()}, range.end()) : range.end();
            visit(Address{at.key()}, at.value(), limit - Address{at.key()});
        }
    }

private:
    using Blocks = SortedMap<std::uint64_t, Block>;

    static bool overlaps(Blocks::Gap gap, AddressRange range);
    [[nodiscard]] Blocks::Cursor block_of(Blocks::Gap gap, const HistoryEvent& event) const;
    [[nodiscard]] Bytes greatest_length(const Block& block, const Memory& memory) const;

    const RecordedSettings& settings_;
    Blocks blocks_;
};

} // namespace allocsim::snapshot
