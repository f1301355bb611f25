#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/format.hpp"
#include "traces/formats/xla/dump/dumped_heap.hpp"
#include "traces/model/devices.hpp"
#include "traces/model/trace_builder.hpp"

#include <fmt/format.h>

namespace allocsim::xla {
namespace {

/// A log that is cut before the allocator's name is nearly always of the first GPU.
std::string_view allocator_of(const Dump& dump) {
    return dump.allocator.empty() ? std::string_view("GPU_0_bfc") : dump.allocator;
}

LoadedTrace trace_of_dump(const Dump& dump, Framework framework) {
    DumpedHeap heap = rebuild_heap(dump);
    TraceBuilder builder;
    std::size_t blocks = 0;
    for (const StartSegment& segment : heap.state.segments) {
        for (const AddressRange& range : segment.blocks) {
            const DumpedBlock& block = heap.blocks[blocks++];
            builder.alloc({.name = {.value = blocks},
                           .size = block.requested,
                           .queue = builder.queue(0),
                           .detail = {.tag = block.is_stand_in ? builder.text("cut out of the log") : TextId::None},
                           .address = range.address});
        }
    }
    if (!dump.request) {
        throw InputError(fmt::format("{}: the dump is cut before this, where it names the request that failed; paste "
                                     "it from the line that says \"ran out of memory\"",
                                     dump.place));
    }
    builder.alloc({.name = {.value = blocks + 1},
                   .size = *dump.request,
                   .queue = builder.queue(0),
                   .detail = {.tag = dump.operation.empty() ? TextId::None : builder.text(printable(dump.operation))},
                   .failed = true});
    TraceHeader& header = builder.header();
    header.allocator = strategy_spec(allocator_of(dump), framework, heap.settings);
    header.capacity = heap.limit;
    header.start = std::move(heap.state);
    return {.trace = std::move(builder).finish(), .warnings = std::move(heap.warnings)};
}

/// The first failure is the cause of those that follow, so another is read only if it is asked for.
Recording read_bfc_dump(Input& input, const ReadOptions& options) {
    const FailureLog log = read_failure_log(input);
    std::vector<RecordedDevice> devices;
    std::vector<std::string> names;
    std::string wanted = options.device;
    for (const Dump& dump : log.dumps) {
        // A log does not name the GPU's maker.
        names.push_back(device_name(allocator_of(dump), "gpu"));
        devices.push_back({names.back(), log.dumps.size() - devices.size()});
        wanted = is_named(allocator_of(dump), wanted) ? names.back() : wanted;
    }
    const std::size_t chosen = wanted.empty() ? 0 : choose_device(devices, wanted);
    LoadedTrace loaded = trace_of_dump(log.dumps[chosen], log.framework);
    loaded.trace.header.device = names[chosen];
    loaded.devices = names;
    if (log.failures > 1) {
        loaded.warnings.push_back(fmt::format("this is the failure at {}; the log has {}, which most often follow "
                                              "from the first",
                                              log.dumps[chosen].place, count_of(log.failures - 1, "other")));
    }
    return Recording(std::move(loaded));
}

} // namespace
} // namespace allocsim::xla

namespace allocsim {

Format bfc_dump_format() {
    return {.name = "bfc-dump",
            .title = "the out-of-memory logs of JAX and TensorFlow",
            .sniff = {.anywhere = xla::mentions_dump},
            .read = xla::read_bfc_dump};
}

} // namespace allocsim
