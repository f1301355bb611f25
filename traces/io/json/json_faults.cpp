#include "traces/io/json/json_faults.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"

#include <algorithm>
#include <ranges>

namespace allocsim {
namespace {

/// The search below parses a text some fifty times.
constexpr std::size_t kLongestSearched = std::size_t{16} << 20U;

/// A last string, number or word may be unfinished, so a whole one stands in for it.
std::string_view stand_in_for(std::string_view token) {
    if (token.starts_with('"')) {
        return R"("")";
    }
    const auto starts = [&](std::string_view word) { return !token.empty() && word.starts_with(token); };
    return token.find_first_of("-0123456789") == 0 || starts("true") || starts("false") || starts("null") ? "0" : token;
}

/// Whether some ending would make the text a JSON object. simdjson does not say where a text went wrong, but it can
/// say this, once what is open has been closed.
bool may_start_object(std::string_view text) {
    std::string closers;
    std::size_t string_start = std::string_view::npos;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (string_start != std::string_view::npos) {
            if (static_cast<unsigned char>(c) < ' ') {
                return false;
            }
            at += c == '\\' ? 1U : 0U;
            string_start = c == '"' ? std::string_view::npos : string_start;
        } else if (c == '"') {
            string_start = at;
        } else if (c == '{' || c == '[') {
            closers.insert(0, c == '{' ? "}" : "]");
        } else if (c == '}' || c == ']') {
            closers.erase(0, 1);
        }
    }
    const std::size_t last = std::min(string_start, text.find_last_of("{}[]:,\" \t\r\n") + 1);
    const std::string start = std::string(text.substr(0, last)).append(stand_in_for(text.substr(last)));
    return std::ranges::any_of(std::array{"", " 0", ":0", "\"\":0"}, [&](const char* ending) {
        try {
            JsonDocument().parse(start + ending + closers);
            return true;
        } catch (const InputError&) {
            return false;
        }
    });
}

std::string_view usual_cause(std::string_view text, std::size_t offset) {
    const std::string_view before = trim(text.substr(0, offset));
    const std::string_view rest = text.substr(offset);
    const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return rest.starts_with(start); });
    };
    if (text.find(std::string_view("\"\0", 2)) != std::string_view::npos) {
        return "it is UTF-16 without a byte-order mark, as PowerShell's >> appends it; write all of the file as UTF-8";
    }
    if (!is_valid_utf8(text)) {
        return "it is not valid UTF-8, but in an encoding such as Windows-1252; save it as UTF-8";
    }
    if (rest.empty()) {
        return "it ends before all is closed; see if it was cut off, or broken across lines";
    }
    if (starts_with_any({"'", "True", "False", "None"})) {
        return "it has Python's single quotes or words; write it with json.dumps, not print";
    }
    if (starts_with_any({"\u201c", "\u201d", "\u201e", "\u2018", "\u2019"})) {
        return "it has a word processor's curly quotes; write straight ones";
    }
    if (starts_with_any({"\u00a0"})) {
        return "it has a no-break space, as text from a web page does; write a plain one";
    }
    if (starts_with_any({"NaN", "Infinity"})) {
        return "JSON has no NaN or Infinity; write a number, or leave the key out";
    }
    if (starts_with_any({"/", "#"})) {
        return "a comment follows a value; give it a line of its own";
    }
    if ((before.ends_with(',') && starts_with_any({"}", "]"})) || trim(rest) == ",") {
        return "a comma follows the last item; remove it";
    }
    return "";
}

} // namespace

bool is_cut_off_object(std::string_view text) { return text.starts_with('{') && may_start_object(text); }

std::optional<JsonFault> find_json_fault(std::string_view text) {
    const std::size_t start = text.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos || text[start] != '{') {
        return std::nullopt;
    }
    std::size_t offset = text.size();
    if (!may_start_object(text)) {
        if (text.size() > kLongestSearched) {
            return std::nullopt;
        }
        offset = *std::ranges::partition_point(std::views::iota(start, text.size()), [&](std::size_t at) {
            return may_start_object(text.substr(0, at + 1));
        });
    }
    const std::string_view before = text.substr(0, offset);
    return JsonFault{.line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
                     .column = offset - (before.rfind('\n') + 1) + 1,
                     .usual_cause = usual_cause(text, offset)};
}

} // namespace allocsim
