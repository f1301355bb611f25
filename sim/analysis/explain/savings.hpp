#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A block's group, by its id.
using Grouping = std::vector<std::uint32_t>;

/// For each group, how far the most bytes that the trace requests at once would fall without its blocks. That is less
/// than what they hold at the peak, where another moment then takes over.
std::vector<Bytes> find_savings(const Trace& trace, const Grouping& groups, std::size_t group_count);

struct LiveBlock {
    BlockId id{};
    /// Its position.
    std::size_t alloc = 0;
};

/// The blocks at the first moment at which most is requested, by rising id. A fatal request is among them, if it is
/// then.
std::vector<LiveBlock> blocks_at_peak(const Trace& trace, Bytes peak);

} // namespace allocsim
