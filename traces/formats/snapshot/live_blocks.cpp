#include "traces/formats/snapshot/live_blocks.hpp"

#include <fmt/format.h>

namespace allocsim::snapshot {

LiveBlocks::LiveBlocks(const DeviceState& device) : settings_(device.settings) {
    for (const FinalBlock& block : device.blocks) {
        blocks_.insert(raw(block.range.address), {block.requested, block.range.size, block.label, true});
    }
}

bool LiveBlocks::has_block_at(Address address) const {
    const Blocks::Cursor block = blocks_.locate(raw(address)).after();
    return block && block.key() == raw(address);
}

bool LiveBlocks::overlaps(AddressRange range) const { return overlaps(blocks_.locate(raw(range.address)), range); }

bool LiveBlocks::overlaps(Blocks::Gap gap, AddressRange range) {
    const auto below = gap.before();
    const auto above = gap.after();
    return (below && Address{below.key()} + below.value().least_length() > range.address) ||
           (above && Address{above.key()} < range.end());
}

Bytes LiveBlocks::greatest_length(const Block& block, const Memory& memory) const {
    const bool may_keep_surplus = !memory.is_expandable && memory.is_small != true;
    return block.is_final
               ? block.length
               : saturating_add(settings_.rounded(block.requested), may_keep_surplus ? torch::kLargestSurplus : 0_B);
}

AddressRange LiveBlocks::hole_around(Address address, const Memory& memory) const {
    const Blocks::Gap gap = blocks_.locate(raw(address));
    Address low = memory.range.address;
    if (const Blocks::Cursor below = gap.before(); below && Address{below.key()} >= low) {
        low = Address{below.key()} + std::min(greatest_length(below.value(), memory), address - Address{below.key()});
    }
    const Address high = gap.after() ? std::min(Address{gap.after().key()}, memory.range.end()) : memory.range.end();
    return {low, high - low};
}

bool LiveBlocks::is_releasable(const Memory& memory) const {
    if (!memory.is_expandable) {
        return !overlaps(memory.range);
    }
    const Bytes page = memory.is_small == true ? torch::kSmallSegment : settings_.large_segment_size;
    bool has_free_page = false;
    Bytes free_from;
    const auto end_hole = [&](Address end) {
        has_free_page = has_free_page || saturating_sub(end - memory.range.address, free_from) >=
                                             saturating_add(page, padding_for(free_from, page));
    };
    for_each_in(memory.range, [&](Address address, const Block& block, Bytes /*room*/) {
        end_hole(address);
        free_from = saturating_add(address - memory.range.address, greatest_length(block, memory));
    });
    end_hole(memory.range.end());
    return has_free_page;
}

LiveBlocks::Blocks::Cursor LiveBlocks::block_of(Blocks::Gap gap, const HistoryEvent& event) const {
    const Blocks::Cursor at = gap.after();
    if (!at || at.key() != raw(event.range.address)) {
        throw InputError("no free_completed follows, yet the block is not live when its address is next used or "
                         "the snapshot is taken");
    }
    // Early releases record some frees with the block's length.
    const Block& block = at.value();
    const auto [less, more] = std::minmax(block.requested, event.range.size);
    if (less != more && more != settings_.rounded(less) && !(block.is_final && event.range.size == block.length)) {
        throw InputError(fmt::format("the block at this address has {} bytes later", raw(block.requested)));
    }
    return at;
}

void LiveBlocks::undo_alloc(const HistoryEvent& event) {
    const Blocks::Gap gap = blocks_.locate(raw(event.range.address));
    const Blocks::Cursor block = block_of(gap, event);
    if (const Blocks::Cursor below = gap.before(); below && !below.value().is_final) {
        const Bytes distance = event.range.address - Address{below.key()};
        if (saturating_sub(distance, settings_.rounded(below.value().requested)) <= torch::kLargestSurplus) {
            Blocks::edit(below).length = distance;
        }
    }
    blocks_.erase(block);
}

void LiveBlocks::undo_free_requested(const HistoryEvent& event) {
    const Blocks::Cursor block = block_of(blocks_.locate(raw(event.range.address)), event);
    if (std::exchange(Blocks::edit(block).is_let_go, true)) {
        throw InputError("the block is freed again later, without being allocated in between");
    }
}

void LiveBlocks::undo_free_completed(const HistoryEvent& event) {
    const Blocks::Gap gap = blocks_.locate(raw(event.range.address));
    if (overlaps(gap, event.range)) {
        throw InputError("the block is freed, yet a block that overlaps it is live afterwards without an alloc");
    }
    blocks_.insert(gap, raw(event.range.address), {.requested = event.range.size, .length = 0_B});
}

} // namespace allocsim::snapshot
