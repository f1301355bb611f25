#include "traces/formats/detect.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/atb/atb.hpp"
#include "traces/formats/detect_csv.hpp"
#include "traces/formats/other_kinds.hpp"
#include "traces/formats/rmm/rmm_log.hpp"
#include "traces/io/json/json_scanner.hpp"
#include "traces/io/text/folding.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/io/text/text_limits.hpp"
#include "traces/io/wide_text.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

void refuse_if_known(const std::optional<OtherKind>& kind) {
    if (kind) {
        throw InputError(fmt::format("this is {}; {}", kind->name, kind->remedy));
    }
}

/// `head` is decoded. A shell that takes a program's output for text replaces bytes, which cannot be undone.
void refuse_binary(std::string_view head, Encoding encoding) {
    if (trim(head).starts_with('{')) {
        return;
    }
    const std::string_view start = head.substr(0, 64);
    const bool has_controls = start.find_first_of("\x01\x02\x03\x04\x05\x1a\x1f") != std::string_view::npos;
    const bool has_replacement = start.substr(0, 4).find("\ufffd") != std::string_view::npos;
    if ((encoding == Encoding::Wide && has_controls) ||
        (is_binary(head) && (encoding != Encoding::Unmarked || has_replacement))) {
        throw InputError(fmt::format("byte 0: this is a binary file that was saved as {} text, as PowerShell's > does, "
                                     "and has lost bytes; let the program write the file itself, or copy the original",
                                     encoding == Encoding::Wide ? "UTF-16" : "UTF-8"));
    }
    if (is_binary(head)) {
        throw InputError(
            fmt::format("byte 0: this is an unknown binary format, or a damaged file; {}", kReadableFormats));
    }
}

/// What the members of an object say, as far as they are in sight.
struct ObjectSigns {
    std::optional<Format> format;
    std::optional<OtherKind> other_kind;
};

/// A profile is one huge object; a native trace starts with a small one that has "op" or "format".
ObjectSigns signs_in_object(std::string_view head) {
    std::string_view rest = trim(head.substr(1));
    const auto take_value_then = [&](char punctuation) -> std::string_view {
        const std::string_view value = rest.substr(0, json_value_length(rest).value_or(rest.size()));
        rest = trim(rest.substr(value.size()));
        rest = rest.starts_with(punctuation) ? trim(rest.substr(1)) : std::string_view{};
        return value;
    };
    ObjectSigns signs;
    while (rest.starts_with('"') && !signs.format) {
        const std::string key = to_lower(take_value_then(':'));
        const std::string_view value = take_value_then(',');
        if (key == R"("traceevents")") {
            signs.format = Format::Kineto;
        } else if (key == R"("op")" || (key == R"("format")" && folded(value) == R"("allocsim")")) {
            signs.format = Format::Jsonl;
        } else if (!signs.other_kind) {
            signs.other_kind = find_json_kind(key, value);
        }
    }
    return signs;
}

Format format_of_object(std::string_view head, bool is_whole_file) {
    const ObjectSigns signs = signs_in_object(head);
    if (signs.format) {
        return *signs.format;
    }
    // Amid a job's other output, which is JSON.
    if (head.find(fmt::format("\n{}", kRmmLogHeader)) != std::string_view::npos) {
        return Format::RmmLog;
    }
    refuse_if_known(signs.other_kind);
    // Neither key is in sight. `traceEvents` may come after any amount of other data, but no event is that long.
    const std::size_t line_end = head.find('\n');
    const bool opens_a_block = line_end != std::string_view::npos && trim(head.substr(0, line_end)) == "{";
    const bool outlasts_head = !is_whole_file && !json_value_length(head);
    const bool starts_lines = line_end != std::string_view::npos && trim(head.substr(line_end)).starts_with(R"({"op")");
    return (opens_a_block || outlasts_head) && !starts_lines ? Format::Kineto : Format::Jsonl;
}

/// The profiler's older export is a bare list of events, and people save native events so too.
std::optional<Format> format_of_list(std::string_view head) {
    if (starts_list_of_objects(head) && signs_in_object(trim(head.substr(1))).format == Format::Jsonl) {
        return Format::Jsonl;
    }
    const bool is_profile = head.starts_with('[') && head.find(R"("ph")") != std::string_view::npos;
    return is_profile ? std::optional{Format::Kineto} : std::nullopt;
}

bool is_web_page(std::string_view head) {
    const std::string lower = to_lower(head.starts_with('<') ? head : "");
    return lower.find("<html") != std::string::npos || lower.find("<script") != std::string::npos;
}

std::optional<Format> format_below_preamble(std::string_view text, bool is_whole_file) {
    const std::optional<Preamble> preamble = find_preamble(text);
    if (!preamble) {
        return std::nullopt;
    }
    const std::string_view json = text.substr(preamble->length);
    if (!json.starts_with('{')) {
        return format_of_list(json);
    }
    // Any log may have some JSON in it.
    return preamble->titles == 0 ? format_of_object(json, is_whole_file) : signs_in_object(json).format;
}

/// What is nothing known goes to the JSON Lines reader, which names the line that it cannot read.
Format format_of_text(Input& input) {
    if (const std::optional<Format> format = find_csv_format(input.window())) {
        return *format;
    }
    const bool is_whole_file = input.extend_to(kLongestPreamble);
    std::optional<Format> format = find_csv_format(input.window());
    format = format ? format : format_below_preamble(input.window(), is_whole_file);
    if (format) {
        return *format;
    }
    const std::string_view text = trim(input.window());
    if (text.empty() && !is_whole_file) {
        throw InputError(fmt::format("its first {} MiB are blank, the limit above the first event; check the step "
                                     "that wrote it",
                                     kLongestPreamble >> 20U));
    }
    refuse_if_known(find_text_kind(text));
    if (text.starts_with('[')) {
        check_json_limits(text.substr(0, 2 * std::size_t{kLineLimits.nesting}), kLineLimits);
    }
    refuse_unknown_table(input.window());
    return Format::Jsonl;
}

} // namespace

Format detect_format(Input& input) {
    if (input.window().starts_with(kAtbMagic.substr(0, 4))) {
        return Format::Atb;
    }
    refuse_if_known(find_binary_kind(input.window()));
    if (input.window().starts_with('\x80')) {
        return Format::Snapshot;
    }
    const Encoding encoding = decode_text(input);
    refuse_binary(input.window(), encoding);
    const bool is_whole_file = input.extend_to(Input::kHeadLength);
    const std::string_view head = trim(input.window());
    if (head.starts_with('{')) {
        return format_of_object(head, is_whole_file);
    }
    if (const std::optional<Format> format = format_of_list(head)) {
        return *format;
    }
    if (is_web_page(head)) {
        refuse_if_known(find_page_kind(head));
        return Format::VizPage;
    }
    return format_of_text(input);
}

} // namespace allocsim
