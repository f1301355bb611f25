#include "traces/summary.hpp"

namespace allocsim {

TraceSummary summarize(const Trace& trace) {
    TraceSummary summary;
    std::vector<Bytes> sizes(trace.slot_count);
    Uint128 live_bytes = 0;
    std::size_t live_blocks = 0;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        ++summary.op_counts[raw(event.op)];
        if (event.op == Op::Free) {
            live_bytes -= raw(sizes[raw(event.slot())]);
            --live_blocks;
            summary.frees_with_frontier += trace.frontier(event).empty() ? 0U : 1U;
        } else if (event.op == Op::Alloc) {
            const Uint128 with_request = live_bytes + raw(event.size());
            if (const Bytes needed{saturate(with_request)}; needed > summary.peak_requested) {
                summary.peak_requested = needed;
                summary.peak_event = trace.number_in_file(index);
            }
            summary.largest_request = std::max(summary.largest_request, event.size());
            if (event.failed()) {
                ++summary.failed_allocs;
                continue;
            }
            sizes[raw(event.slot())] = event.size();
            live_bytes = with_request;
            summary.peak_live_blocks = std::max(summary.peak_live_blocks, ++live_blocks);
        }
    }
    summary.events = trace.events.size() - trace.start_blocks;
    summary.op_counts[raw(Op::Alloc)] -= trace.start_blocks;
    summary.queues = trace.queue_labels.size();
    summary.live_blocks_at_end = live_blocks;
    summary.live_bytes_at_end = Bytes{saturate(live_bytes)};
    summary.duration = trace.duration() - trace.time(0);
    return summary;
}

} // namespace allocsim
