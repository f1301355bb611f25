#include "traces/io/json/json_faults.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace allocsim {
namespace {

/// Of the two JSON libraries, only this one says where a text went wrong. As a listener it builds nothing.
struct FaultListener : nlohmann::json::json_sax_t {
    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return true; }
    bool key(string_t& /*value*/) override { return true; }
    bool end_object() override { return true; }
    bool start_array(std::size_t /*size*/) override { return true; }
    bool end_array() override { return true; }
    bool parse_error(std::size_t count, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override {
        offset = count - 1;
        return false;
    }

    std::optional<std::size_t> offset;
};

/// The offset of the byte that shows the fault, which is the text's size if more should have followed.
std::optional<std::size_t> fault_offset(std::string_view text) {
    FaultListener listener;
    nlohmann::json::sax_parse(text, &listener);
    return listener.offset;
}

std::string_view usual_cause(std::string_view text, std::size_t offset) {
    const std::string_view before = trim(text.substr(0, offset));
    const std::string_view rest = text.substr(offset);
    const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return rest.starts_with(start); });
    };
    if (text.find(std::string_view("\"\0", 2)) != std::string_view::npos) {
        return "it is UTF-16 amid UTF-8, as PowerShell's >> appends it; write all of the file in one encoding";
    }
    if (!is_valid_utf8(text)) {
        return "it is not valid UTF-8, but in an encoding such as Windows-1252; save it as UTF-8";
    }
    if (rest.empty()) {
        return "it ends before all is closed; see if it was cut off, or broken across lines";
    }
    if (before.ends_with('\\')) {
        return "a backslash starts no escape; double it, or write paths with /";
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

bool is_cut_off_object(std::string_view text) {
    return text.starts_with('{') && fault_offset(text).value_or(0) >= text.size();
}

std::optional<JsonFault> find_json_fault(std::string_view text) {
    const std::optional<std::size_t> offset = fault_offset(text);
    if (!offset) {
        return std::nullopt;
    }
    const std::string_view before = text.substr(0, *offset);
    return JsonFault{.line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
                     .column = before.size() - (before.rfind('\n') + 1) + 1,
                     .usual_cause = usual_cause(text, before.size())};
}

} // namespace allocsim
