#pragma once

#include "traces/formats/shared/block_pairer.hpp"

namespace allocsim {

struct LogRow {
    Nanos time;
    Bytes size;
    /// 0 is null.
    std::uint64_t pointer = 0;
    std::uint64_t queue_label = 0;
    BlockAction action{};
};

/// Puts an RMM log's rows in the order in which they happened, and counts their times of day from one midnight.
///
/// That is the file's order, since threads' stamps may cross a little and a clock may be set back. But if times fall
/// further, the file was sorted by another column. Throws InputError if the times cannot undo that.
void order_rows(std::span<LogRow> rows, std::vector<std::string>& warnings);

} // namespace allocsim
