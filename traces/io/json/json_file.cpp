#include "traces/io/json/json_file.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_faults.hpp"
#include "traces/io/json/json_scanner.hpp"
#include "traces/io/text/encoding.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/io/text/preamble.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

/// Most often a trace, which may be huge, has been given in the wrong place.
void refuse_other_than_one_object(std::string_view head) {
    if (is_binary(head)) {
        throw InputError("this is a binary file, or UTF-16 without a byte-order mark, not JSON; check the path");
    }
    const std::string_view first = trim(take_line(head));
    if (first.starts_with('{') && json_value_length(first) == first.size() && trim(head).starts_with('{')) {
        throw InputError("this has a JSON object on each line, as a trace does, not one in all; check the path");
    }
}

/// With titles and comments emptied, so that lines keep their numbers. No JSON string spans lines.
std::string without_remarks(std::string_view text) {
    const std::uint64_t lines_above = find_preamble(text).value_or(Preamble{}).lines;
    std::string json;
    for (std::uint64_t number = 0; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
        json.append(number == 0 ? "" : "\n").append(number < lines_above || is_comment(line) ? "" : line);
    }
    return json;
}

std::string syntax_problem(std::string_view text, const JsonSyntaxError& error) {
    if (trim(text).empty()) {
        return "it is empty; check the step that wrote it";
    }
    if (!trim(text).starts_with('{')) {
        return "it is not a JSON object, which starts with '{'; check the path";
    }
    const std::optional<JsonFault> fault = find_json_fault(text);
    if (!fault) {
        return fmt::format("malformed JSON: {}", error.what());
    }
    return fmt::format("malformed JSON at line {}, column {}: {}", fault->line, fault->column,
                       fault->usual_cause.empty() ? error.what() : fault->usual_cause);
}

const JsonValue& parse_file(const std::string& path, JsonDocument& document) {
    Input input(open_source(path, {}));
    decode_text(input);
    refuse_other_than_one_object(input.window());
    const std::string text = without_remarks(input.whole());
    try {
        return document.parse(text);
    } catch (const JsonSyntaxError& error) {
        throw InputError(syntax_problem(text, error));
    }
}

} // namespace

JsonFile::JsonFile(const std::string& path) : name_(input_name(path)) {
    root_ = at_place(name_, [&] { return &folded_.of(parse_file(path, document_)); });
}

std::string_view quantity_text(const JsonValue& value) {
    // Data frames write whole numbers as 1024.0.
    const std::string_view text = value.source;
    return value.type == JsonValue::Type::String ? value.content
                                                 : text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
}

std::string optional_text(const JsonValue& object, std::string_view key) {
    const JsonValue* member = object.find(key);
    return std::string(member != nullptr ? member->as_string() : "");
}

void refuse_repeated_keys(const JsonValue& object) {
    std::set<std::string_view> keys;
    for (const JsonValue& member : object) {
        if (!keys.insert(member.key).second) {
            throw InputError("the key " + in_quotes(member.key) + " stands twice; keep one");
        }
    }
}

} // namespace allocsim
