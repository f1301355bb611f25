#pragma once

#include "traces/io/input.hpp"
#include "traces/io/output.hpp"
#include "traces/model/recording.hpp"

namespace allocsim {

/// The header key of a trace that was read from interval CSV or a compiled program. Its value is the file's time at
/// `t` = 0, and it tells that the trace's times are instants and its addresses offsets.
inline constexpr std::string_view kIntervalOriginKey = "interval_origin";

/// What a file cannot say of itself.
struct ReadOptions {
    /// Picks among several; empty for any. See `choose_device`.
    std::string device{};
    /// The buffers of interval CSV are still live at their `upper`.
    bool inclusive_upper = false;
    /// Gives every device that `device` names, not only the best of them.
    bool every_device = false;
    /// The paths of logs that may have the failure which a profile lacks.
    std::vector<std::string> logs{};
};

/// How a format knows its files; most need one of these. Each is put to every format before the next is.
struct Sniff {
    /// By the file's first bytes.
    bool (*start)(std::string_view head) = nullptr;
    /// By a member of the first JSON object, as it is written, but with `key` in lower case. Both keep their quotes.
    bool (*member)(std::string_view key, std::string_view value) = nullptr;
    /// By words that may stand anywhere in a job's output. Reading may then start just above them.
    bool (*anywhere)(std::string_view text) = nullptr;
    /// By one line, below any titles. Throws InputError for a header that is meant as the format's, but faulty.
    bool (*line)(std::string_view line) = nullptr;
    /// By the look of JSON that no format has claimed.
    bool (*guess)(std::string_view json) = nullptr;
};

/// All that the rest of the program knows of a format. Its folder defines `Format NAME_format()` to give this.
struct Format {
    /// As reports show it.
    std::string_view name;
    /// Follows "allocsim reads".
    std::string_view title;
    Sniff sniff;
    /// From the file's first byte, with text in UTF-8. Throws InputError, naming the line or the byte.
    Recording (*read)(Input& input, const ReadOptions& options) = nullptr;
    /// Null if it is only read. It does not commit the output.
    void (*write)(const Trace& trace, Output& output, const Progress& progress) = nullptr;
    /// The endings of a file's name that ask for it to be written, the usual one first.
    std::vector<std::string_view> suffixes{};
    /// The usual first line of a table, for messages.
    std::string_view table_header{};
    /// Whether writing loses all but the blocks, so that another trace is read back.
    bool keeps_only_blocks = false;
    bool takes_inclusive_upper = false;
};

} // namespace allocsim
