#include "sim/hardware/record/device_trace.hpp"

#include "traces/base/quantities.hpp"

namespace allocsim {

DeviceTrace::DeviceTrace(const std::string& device) : device_(device) { builder_.header().device = device; }

DeviceTrace::Block DeviceTrace::request(const raw_log::Record& record, QueueId queue, TextId tag) {
    const Bytes size{record.size};
    NewBlock block{.name = {.value = ++requests_}, .size = size, .queue = queue, .detail = {.tag = tag}};
    if (record.kind == raw_log::Kind::Failure) {
        block.failed = true;
        ++failures_;
        if (const Bytes available{record.address}; available < size) {
            room_ = std::max(room_.value_or(0_B), saturating_add(live_, available));
        }
    } else {
        block.address = record.address != 0 ? std::optional{Address{record.address}} : std::nullopt;
        live_ = saturating_add(live_, size);
        peak_ = std::max(peak_, live_);
    }
    return {builder_.alloc(block), size};
}

void DeviceTrace::free(Block block) {
    live_ = saturating_sub(live_, block.size);
    builder_.free(block.slot, builder_.queue_of(block.slot));
}

void DeviceTrace::free(Block block, FrontierEntry after) {
    live_ = saturating_sub(live_, block.size);
    builder_.free(block.slot, after.queue, {&after, 1});
}

LoadedTrace DeviceTrace::finish() && {
    LoadedTrace loaded{.trace = {}, .format = {}};
    if (room_ && std::max(*room_, peak_) > 0_B) {
        builder_.header().capacity = std::max(*room_, peak_);
    } else if (failures_ > 0) {
        loaded.warnings.push_back(count_of(failures_, "request") +
                                  " failed, but the recording does not show the capacity; replay with --capacity");
    }
    if (graph_requests > 0) {
        loaded.warnings.push_back(
            "left out " + count_of(graph_requests, "request") + " captured into a graph or added to one, for " +
            format_size(graph_bytes) +
            " in all, so the peak may be too low: the driver takes that memory when the graph runs");
    }
    if (unknown_frees > 0) {
        loaded.warnings.push_back("dropped " + count_of(unknown_frees, "free") +
                                  " of memory whose allocation was not seen");
    }
    if (implied_frees > 0) {
        loaded.warnings.push_back("added " + count_of(implied_frees, "free") +
                                  " that the recorder did not see, where an address was allocated again");
    }
    if (builder_.empty()) {
        builder_.mark("no GPU memory was allocated");
    }
    loaded.trace = std::move(builder_).finish();
    return loaded;
}

} // namespace allocsim
