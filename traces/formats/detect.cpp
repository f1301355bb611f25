#include "traces/formats/detect.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/other_kinds.hpp"
#include "traces/formats/registry.hpp"
#include "traces/io/json/json_scanner.hpp"
#include "traces/io/text/encoding.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string readable_formats() {
    return fmt::format("allocsim reads {}; also compressed, or in a zip or a tar",
                       list_formats([](const Format& format) { return format.title; }, "and"));
}

/// The first format that has this way to sniff, and says yes.
const Format* claimant(auto Sniff::* way, auto... evidence) {
    const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
        return format.sniff.*way != nullptr && (format.sniff.*way)(evidence...);
    });
    return found != formats().end() ? &*found : nullptr;
}

/// Of an object, or of the first in a list, as far as they are in sight.
const Format* format_by_members(std::string_view json) {
    std::string_view rest = trim(json.substr(json.find('{') + 1));
    const auto take_value_then = [&](char punctuation) -> std::string_view {
        const std::string_view value = rest.substr(0, json_value_length(rest).value_or(rest.size()));
        rest = trim(rest.substr(value.size()));
        rest = rest.starts_with(punctuation) ? trim(rest.substr(1)) : std::string_view{};
        return value;
    };
    const Format* format = nullptr;
    while (rest.starts_with('"') && format == nullptr) {
        const std::string key = to_lower(take_value_then(':'));
        format = claimant(&Sniff::member, std::string_view(key), take_value_then(','));
    }
    return format;
}

const Format* format_by_lines(std::string_view text) {
    const Format* format = nullptr;
    for (std::uint64_t number = 1; !text.empty() && format == nullptr; ++number) {
        if (const std::string_view line = take_line(text); !trim(line).empty()) {
            format = at_position([&] { return line_place(number); }, [&] { return claimant(&Sniff::line, line); });
        }
    }
    return format;
}

/// Unless it starts like JSON, of which the native reader can say more.
void refuse_unknown_text(std::string_view text) {
    std::uint64_t number = 0;
    std::string_view line;
    for (; (line.empty() || is_comment(line)) && !text.empty(); ++number) {
        line = trim(take_line(text));
    }
    if (line.starts_with('[')) {
        check_json_limits(line.substr(0, 2 * std::size_t{kLineLimits.nesting}), kLineLimits);
    }
    if (line.empty() || is_comment(line) || line.find_first_of("{}") != std::string_view::npos) {
        return;
    }
    if (line.find_first_of(",;\t") != std::string_view::npos && !line.starts_with('[')) {
        throw InputError(fmt::format("line {}: {} is not a CSV header that allocsim knows; start with {}", number,
                                     in_quotes(line),
                                     list_formats([](const Format& format) { return format.table_header; }, "or")));
    }
    throw InputError(fmt::format("line {}: {} starts no trace; {}", number, in_quotes(line), readable_formats()));
}

/// Consumes the input, down to a little above where a format's words are.
const Format* search_on(Input& input) {
    constexpr std::size_t kOverlap = 4096;
    while (input.position() < kLongestSearch) {
        if (const Format* format = claimant(&Sniff::anywhere, input.window())) {
            return format;
        }
        input.consume(input.window().size() - std::min(input.window().size(), kOverlap));
        if (!input.extend()) {
            break;
        }
    }
    return nullptr;
}

/// For text whose start no format claims. JSON goes to the native reader, which names the line that it cannot read.
const Format* format_of_unclaimed(Input& input, const std::optional<Preamble>& preamble) {
    try {
        refuse_other_text(trim(input.window()));
        if (!preamble) {
            refuse_unknown_text(input.window());
        }
    } catch (const InputError&) {
        if (const Format* format = search_on(input)) {
            return format;
        }
        throw;
    }
    if (const Format* format = claimant(&Sniff::guess, preamble ? input.window().substr(preamble->length) : "")) {
        return format;
    }
    // Lines of JSON that are no events are a job's output too.
    if (input.extend_to(kLongestPreamble)) {
        const Format* format = claimant(&Sniff::anywhere, input.window());
        return format != nullptr ? format : &formats().front();
    }
    if (const Format* format = search_on(input)) {
        return format;
    }
    throw InputError(
        fmt::format("no event is in its first {} MiB, the limit; {}", kLongestPreamble >> 20U, readable_formats()));
}

Detection format_of_text(Input& input) {
    const std::string_view head = trim(input.window());
    const bool is_json = head.starts_with('{') || starts_list_of_objects(head);
    const Format* format = is_json ? format_by_members(head) : nullptr;
    // A dump or a table may stand amid a job's other output, which may be JSON.
    const auto amid_output = [&] {
        const Format* found = claimant(&Sniff::anywhere, input.window());
        return found != nullptr ? found : format_by_lines(input.window());
    };
    format = format != nullptr ? format : amid_output();
    if (format == nullptr && !is_json) {
        if (!input.extend_to(kLongestPreamble) && trim(input.window()).empty()) {
            throw InputError(fmt::format("its first {} MiB are blank, the limit above the first event; check the step "
                                         "that wrote it",
                                         kLongestPreamble >> 20U));
        }
        format = amid_output();
    }
    const std::optional<Preamble> preamble = find_preamble(input.window());
    if (format == nullptr && preamble) {
        format = format_by_members(input.window().substr(preamble->length));
    }
    if (format == nullptr) {
        return {format_of_unclaimed(input, preamble), false};
    }
    // A few words in a log do not make it a trace.
    return {format, format->sniff.anywhere == nullptr};
}

} // namespace

Detection detect(Input& input) {
    refuse_other_signature(input.window());
    decode_text(input);
    // A report may quote a trace.
    const bool is_markup = trim(input.window()).starts_with('<');
    if (const Format* format = claimant(&Sniff::start, input.window())) {
        return {format, !is_markup};
    }
    if (is_binary(input.window()) && !trim(input.window()).starts_with('{')) {
        throw InputError("byte 0: this is an unknown binary format, UTF-16 without a byte-order mark, or damaged, as "
                         "by PowerShell's > (let the program write the file itself); " +
                         readable_formats());
    }
    input.extend_to(Input::kHeadLength);
    const auto [format, is_sure] = format_of_text(input);
    return {format, is_sure && !is_markup};
}

} // namespace allocsim
