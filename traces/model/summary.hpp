#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// What a trace says by itself, with no allocator.
struct TraceSummary {
    /// The counts leave out the allocs of the start state. The sizes include them.
    std::size_t events = 0;
    std::size_t queues = 0;
    std::array<std::size_t, kOpNames.size()> op_counts{};
    std::size_t failed_allocs = 0;
    /// The size of the one that the program did not get past. The others count in no size below.
    std::optional<Bytes> fatal_request;
    std::size_t frees_with_frontier = 0;
    /// Most requested bytes live at once, saturating. No allocator serves every request in less.
    Bytes peak_requested;
    std::size_t peak_event = 0;
    std::size_t peak_live_blocks = 0;
    std::size_t live_blocks_at_end = 0;
    Bytes live_bytes_at_end;
    Bytes largest_request;
    Nanos duration;

    [[nodiscard]] std::size_t count(Op op) const { return op_counts.at(raw(op)); }
};

TraceSummary summarize(const Trace& trace);

} // namespace allocsim
