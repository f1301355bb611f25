#include "traces/model/summary.hpp"

#include "traces/base/containers/branchless.hpp"
#include "traces/model/fatal_failure.hpp"

namespace allocsim {

TraceSummary summarize(const Trace& trace) {
    TraceSummary summary;
    // By slot; 0 while it has no block.
    std::vector<Bytes> sizes(trace.slot_count);
    // It can wrap only once the peak has saturated.
    std::uint64_t live_bytes = 0;
    std::size_t granted = 0;
    std::size_t live = 0;
    SurvivedFailures survived(trace);
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        trace.events.prefetch_after(index);
        if (event.op > Op::Free) {
            ++summary.op_counts.at(raw(event.op));
            continue;
        }
        const bool is_alloc = event.op == Op::Alloc;
        const Bytes size{only_if(is_alloc, raw(event.size()))};
        const bool has_failed = event.failed() && is_alloc;
        if (has_failed) [[unlikely]] {
            ++summary.failed_allocs;
            if (survived.contains(index)) {
                continue;
            }
            summary.fatal_request = size;
        }
        summary.largest_request = std::max(summary.largest_request, size);
        if (const Bytes needed = saturating_add(Bytes{live_bytes}, size); needed > summary.peak_requested)
            [[unlikely]] {
            summary.peak_requested = needed;
            summary.peak_event = index;
        }
        if (has_failed) [[unlikely]] {
            continue;
        }

        live_bytes += raw(size) - raw(std::exchange(sizes[raw(event.slot())], size));
        granted += static_cast<std::size_t>(is_alloc);
        live += 2 * static_cast<std::size_t>(is_alloc) - 1;
        if (live > summary.peak_live_blocks) [[unlikely]] {
            summary.peak_live_blocks = live;
        }
        summary.frees_with_frontier += static_cast<std::size_t>(both(!is_alloc, event.detail > 0));
    }
    for (const Bytes size : sizes) {
        summary.live_bytes_at_end = saturating_add(summary.live_bytes_at_end, size);
    }
    summary.peak_event = trace.number_in_file(summary.peak_event);
    summary.events = trace.events.size() - trace.start_blocks;
    summary.op_counts[raw(Op::Alloc)] = granted + summary.failed_allocs - trace.start_blocks;
    summary.op_counts[raw(Op::Free)] = granted - live;
    summary.queues = trace.queue_labels.size();
    summary.live_blocks_at_end = live;
    summary.duration = trace.duration() - trace.time(0);
    return summary;
}

} // namespace allocsim
