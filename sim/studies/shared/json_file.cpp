#include "sim/studies/shared/json_file.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/trace_files.hpp"

#include <set>

namespace allocsim {

JsonFile::JsonFile(const std::string& path)
    : name_(input_name(path)), json_(at_place(name_, [&] { return WholeJson(path); })) {}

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
