#include "traces/formats/snapshot/padding.hpp"

namespace allocsim::snapshot {

bool shows_padding(const DeviceState& device) {
    bool is_padded = false;
    bool is_plain = false;
    // `got` is what a request of that size got, which goes in steps of `unit`.
    const auto observe = [&](Bytes size, Bytes got, Bytes unit) {
        if (is_multiple(size, unit)) {
            is_plain = is_plain || got == size;
            is_padded = is_padded || got == saturating_add(size, unit);
        }
    };
    for (const FinalBlock& block : device.blocks) {
        observe(block.requested, block.range.size, torch::kGranule);
    }
    const HistoryEvent* previous = nullptr;
    for (const HistoryEvent& event : device.history) {
        if (event.action == Action::Alloc && previous != nullptr) {
            if (previous->action == Action::SegmentAlloc && event.range.size >= torch::kLeastForOwnSegment) {
                observe(event.range.size, previous->range.size, 2_MiB);
            } else if (previous->action == Action::Alloc && event.range.address > previous->range.address) {
                observe(previous->range.size, event.range.address - previous->range.address, torch::kGranule);
            }
        }
        previous = &event;
    }
    // Every CUDA program has the default stream, 0, and no Ascend one has.
    const auto is_on_default_stream = [&](const Memory& memory) { return device.builder.label_of(memory.queue) == 0; };
    return is_padded && !is_plain && std::ranges::none_of(device.memory, is_on_default_stream);
}

} // namespace allocsim::snapshot
