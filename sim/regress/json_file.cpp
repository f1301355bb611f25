#include "sim/regress/json_file.hpp"

#include "traces/formats/trace_files.hpp"
#include "traces/io/input.hpp"
#include "traces/support/text.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace allocsim::regress {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t kLongestSyntaxMessage = 200;

/// Our own parser knows no lines, so a second one is asked where the mistake is.
std::string syntax_problem(std::string_view text, const JsonSyntaxError& error) {
    if (trim(text).empty()) {
        return "it is empty; check the step that wrote it";
    }
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        return "it is UTF-16; save it as UTF-8";
    }
    try {
        const bool is_object = nlohmann::json::parse(text).is_object();
        return is_object ? error.what() : "it is not a JSON object, which starts with '{'";
    } catch (const nlohmann::json::exception& located) {
        const std::string_view message = located.what();
        return "malformed JSON:" + printable(message.substr(message.find(']') + 1, kLongestSyntaxMessage));
    }
}

} // namespace

JsonFile::JsonFile(const std::string& path) : name_(input_name(path)) {
    root_ = at_place(name_, [&] {
        Input input(open_source(path, {}));
        std::string_view text = input.whole();
        text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
        try {
            return &document_.parse(text);
        } catch (const JsonSyntaxError& error) {
            throw InputError(syntax_problem(text, error));
        }
    });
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

} // namespace allocsim::regress
