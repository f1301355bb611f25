#include "traces/formats/shared/block_pairer.hpp"

#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {

void BlockPairer::alloc(const RecordedBlock& block) {
    if (!block.address) {
        by_size_[raw(block.size)].push_back(append_alloc(block, false));
        return;
    }
    if (const std::optional<Slot> old = take_live(block)) {
        ++implied_frees_;
        builder_.free(*old, builder_.queue_of(*old));
    }
    by_address_[raw(*block.address)] = append_alloc(block, false);
}

void BlockPairer::free(const RecordedBlock& block) {
    if (const std::optional<Slot> live = take_live(block)) {
        builder_.free(*live, builder_.queue(block.queue_label));
    } else {
        ++dropped_frees_;
    }
}

void BlockPairer::add(BlockAction action, const RecordedBlock& block) {
    if (action == BlockAction::Alloc) {
        alloc(block);
    } else if (action == BlockAction::Free) {
        free(block);
    } else {
        ++failures_;
        append_alloc(block, true);
    }
}

void BlockPairer::append_warnings(std::vector<std::string>& warnings) const {
    if (dropped_frees_ > 0 || implied_frees_ > 0) {
        warnings.push_back(fmt::format("dropped {} of blocks that the recording never allocated; {} at a live "
                                       "address freed the old block first",
                                       count_of(dropped_frees_, "free"), count_of(implied_frees_, "alloc")));
    }
    if (failures_ > 0) {
        warnings.push_back(fmt::format("{} failed in the recording, which does not show the capacity; give it "
                                       "with --capacity to see the failure",
                                       count_of(failures_, "request")));
    }
}

Slot BlockPairer::append_alloc(const RecordedBlock& block, bool failed) {
    return builder_.alloc({.name = {.value = ++allocs_},
                           .size = block.size,
                           .queue = builder_.queue(block.queue_label),
                           .detail = block.detail,
                           .address = block.address,
                           .failed = failed});
}

std::optional<Slot> BlockPairer::take_live(const RecordedBlock& block) {
    if (block.address) {
        return by_address_.take(raw(*block.address));
    }
    std::vector<Slot>& live = by_size_[raw(block.size)];
    if (live.empty()) {
        return std::nullopt;
    }
    const Slot newest = live.back();
    live.pop_back();
    return newest;
}

} // namespace allocsim
