#include "traces/formats/detect.hpp"

#include "traces/formats/atb.hpp"
#include "traces/formats/csv/detect_csv.hpp"
#include "traces/formats/csv/rmm_log.hpp"
#include "traces/formats/json_scanner.hpp"
#include "traces/support/text.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadLength = std::size_t{256} << 10U;
/// A job may print much before the first row of its RMM log.
constexpr std::size_t kTextHeadLength = std::size_t{16} << 20U;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kFormats =
    "allocsim reads JSON Lines, .atb, PyTorch snapshots and profiles, RMM logs and interval CSV, plain, gzip or zstd";

void refuse_other_kinds(std::string_view head) {
    if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") || head.starts_with("{\0\"\0"sv)) {
        throw InputError("byte 0: this text is UTF-16 or UTF-32; save it as UTF-8");
    }
    struct Signature {
        std::string_view start;
        std::string_view kind;
    };
    constexpr auto kSignatures =
        std::to_array<Signature>({{"}q", "a Python pickle of protocol 1; snapshots need 2 or later"},
                                  {"(dp0\n", "a Python pickle of protocol 0; snapshots need 2 or later"},
                                  {"PK\x03\x04", "a zip archive or a model checkpoint"},
                                  {"\xfd"
                                   "7zXZ",
                                   "an xz archive"},
                                  {"BZh", "a bzip2 archive"},
                                  {"SQLite format", "an SQLite database"}});
    for (const Signature& signature : kSignatures) {
        if (head.starts_with(signature.start)) {
            throw InputError(fmt::format("byte 0: this looks like {}; {}", signature.kind, kFormats));
        }
    }
    if (!trim(head).starts_with('{') && head.substr(0, 512).find('\0') != std::string_view::npos) {
        throw InputError(fmt::format("byte 0: this is an unknown binary format, or a damaged file; {}", kFormats));
    }
}

/// A profile is one huge object; a native trace starts with a small one that has "op" or "format".
Format format_of_object(std::string_view head, bool is_whole_file) {
    std::string_view rest = trim(head.substr(1));
    const auto take_value_then = [&](char punctuation) -> std::string_view {
        const std::string_view value = rest.substr(0, json_value_length(rest).value_or(rest.size()));
        rest = trim(rest.substr(value.size()));
        rest = rest.starts_with(punctuation) ? trim(rest.substr(1)) : std::string_view{};
        return value;
    };
    while (rest.starts_with('"')) {
        const std::string_view key = take_value_then(':');
        if (key == R"("traceEvents")") {
            return Format::Kineto;
        }
        const std::string_view value = take_value_then(',');
        if (key == R"("op")" || (key == R"("format")" && value == R"("allocsim")")) {
            return Format::Jsonl;
        }
    }
    if (head.find(fmt::format("\n{}", kRmmLogHeader)) !=
        std::string_view::npos) { // Amid a job's other output, which is JSON.
        return Format::RmmLog;
    }
    // Neither key is in sight. `traceEvents` may come after any amount of other data, but no event is that long.
    const std::size_t line_end = head.find('\n');
    const bool opens_a_block = line_end != std::string_view::npos && trim(head.substr(0, line_end)) == "{";
    const bool outlasts_head = !is_whole_file && !json_value_length(head);
    const bool starts_lines = line_end != std::string_view::npos && trim(head.substr(line_end)).starts_with(R"({"op")");
    return (opens_a_block || outlasts_head) && !starts_lines ? Format::Kineto : Format::Jsonl;
}

bool is_web_page(std::string_view head) {
    const std::string lower = to_lower(head.starts_with('<') ? head : "");
    return lower.find("<html") != std::string::npos || lower.find("<script") != std::string::npos;
}

/// Returns whether the window holds all of the input.
bool extend_to(Input& input, std::size_t length) {
    bool is_whole_file = false;
    while (!is_whole_file && input.window().size() < length) {
        is_whole_file = !input.extend();
    }
    return is_whole_file;
}

/// What is no CSV goes to the JSON Lines reader, which names the line that it cannot read.
Format format_of_text(Input& input) {
    std::optional<Format> format = find_csv_format(input.window());
    if (!format) {
        extend_to(input, kTextHeadLength);
        format = find_csv_format(input.window());
    }
    if (!format) {
        refuse_csv_look_alikes(input.window());
    }
    return format.value_or(Format::Jsonl);
}

} // namespace

Format detect_format(Input& input) {
    if (input.window().starts_with(kAtbMagic.substr(0, 4))) {
        return Format::Atb;
    }
    if (input.window().starts_with('\x80')) {
        return Format::Snapshot;
    }
    refuse_other_kinds(input.window());
    if (input.window().starts_with(kByteOrderMark)) {
        input.consume(kByteOrderMark.size());
    }
    const bool is_whole_file = extend_to(input, kHeadLength);
    const std::string_view head = trim(input.window());
    if (head.starts_with('{')) {
        return format_of_object(head, is_whole_file);
    }
    // The profiler's older export is a bare array of events.
    if (head.starts_with('[') && head.find(R"("ph")") != std::string_view::npos) {
        return Format::Kineto;
    }
    return is_web_page(head) ? Format::VizPage : format_of_text(input);
}

} // namespace allocsim
