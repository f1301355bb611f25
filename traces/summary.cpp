#include "traces/summary.hpp"

#include "traces/support/branchless.hpp"

namespace allocsim {

TraceSummary summarize(const Trace& trace) {
    TraceSummary summary;
    // By slot; 0 while it has no block.
    std::vector<Bytes> sizes(trace.slot_count);
    Uint128 live_bytes = 0;
    std::size_t granted = 0;
    std::size_t live = 0;
    const auto consider_peak = [&](Uint128 needed, std::size_t index) {
        if (needed > raw(summary.peak_requested) && raw(summary.peak_requested) < kMaxUint64) [[unlikely]] {
            summary.peak_requested = Bytes{saturate(needed)};
            summary.peak_event = index;
        }
    };
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op > Op::Free) {
            ++summary.op_counts.at(raw(event.op));
            continue;
        }
        const bool is_alloc = event.op == Op::Alloc;
        const Bytes size{only_if(is_alloc, raw(event.size()))};
        summary.largest_request = std::max(summary.largest_request, size);
        if (event.failed() && is_alloc) [[unlikely]] {
            ++summary.failed_allocs;
            consider_peak(live_bytes + raw(size), index);
            continue;
        }
        live_bytes = live_bytes + raw(size) - raw(std::exchange(sizes[raw(event.slot())], size));
        consider_peak(live_bytes, index);
        granted += static_cast<std::size_t>(is_alloc);
        live += 2 * static_cast<std::size_t>(is_alloc) - 1;
        if (live > summary.peak_live_blocks) [[unlikely]] {
            summary.peak_live_blocks = live;
        }
        summary.frees_with_frontier += static_cast<std::size_t>(both(!is_alloc, event.detail > 0));
    }
    summary.peak_event = trace.number_in_file(summary.peak_event);
    summary.events = trace.events.size() - trace.start_blocks;
    summary.op_counts[raw(Op::Alloc)] = granted + summary.failed_allocs - trace.start_blocks;
    summary.op_counts[raw(Op::Free)] = granted - live;
    summary.queues = trace.queue_labels.size();
    summary.live_blocks_at_end = live;
    summary.live_bytes_at_end = Bytes{saturate(live_bytes)};
    summary.duration = trace.duration() - trace.time(0);
    return summary;
}

} // namespace allocsim
