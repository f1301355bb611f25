#include "tests/support/property.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/json/json_faults.hpp"
#include "traces/io/json/json_scanner.hpp"
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

using nlohmann::json;

json to_json(const JsonValue& value) {
    if (value.type == JsonValue::Type::String) {
        return value.content;
    }
    if (value.type != JsonValue::Type::Object && value.type != JsonValue::Type::Array) {
        return value.is_plain_unsigned ? json(value.number) : json::parse(value.source);
    }
    json container = value.type == JsonValue::Type::Object ? json::object() : json::array();
    for (const JsonValue& child : value) {
        (container.is_object() ? container[std::string(child.key)] : container.emplace_back()) = to_json(child);
    }
    RC_ASSERT(json::parse(value.source) == container);
    return container;
}

} // namespace

TEST_CASE("the JSON parsers accept and read exactly what nlohmann does") {
    check_property(12, [](Choices& choices) {
        std::string text =
            choices.among({R"({"op":"free","id":1234567890123,"after":[[0,1],[20,345678901]],"t":0})",
                           R"({"a": "long enough for two words", "": [1, "x"], "n": 9999999999999999999})",
                           R"({"a":{"b":[true,null,-1.5]},"c":"\n\u00e9","d":[],"e":"\", ","f":["\",",1]})"});
        while (choices.has_more()) {
            constexpr std::string_view kAlphabet = "{}[]\",:\\ \t0189/-.a\x01\x7f\xc3";
            const std::size_t at = choices.below(text.size());
            const std::string inserted(choices.below(2), kAlphabet[choices.below(kAlphabet.size())]);
            text.replace(at, choices.below(2), inserted);
        }
        const json expected = json::parse(text, nullptr, false);
        JsonDocument document;
        if (expected.is_object()) {
            RC_ASSERT(to_json(document.parse(text)) == expected);
            RC_ASSERT(json_value_length(trim(text)) == trim(text).size());
        } else {
            RC_ASSERT_THROWS_AS(document.parse(text), JsonSyntaxError);
        }
    });
}

TEST_CASE("every start of an object is cut off, and no more than that") {
    const std::string whole = R"({"a": [1.5e-3, true, null, {"b\"}": "\u00e9é"}, []], "c": {}, "d": false})";
    for (std::size_t length = 1; length < whole.size(); ++length) {
        INFO(whole.substr(0, length));
        CHECK(is_cut_off_object(whole.substr(0, length)));
    }
    for (const char* text : {R"({"a":1 2)", R"({"a":oops)", R"({"a":[1})", R"({1)", R"({"a":1}{)", R"({"a",)"}) {
        CHECK_FALSE(is_cut_off_object(text));
    }
}

TEST_CASE("a fault in JSON is found at its line and column") {
    const auto [text, line, column, cause] = GENERATE(table<const char*, std::size_t, std::size_t, const char*>({
        {"\n{\"a\": 1\n \"b\": 2}", 3, 2, ""},
        {"{\"a\": \"open,\n \"b\": 2}", 1, 13, ""},
        {"{\"a\": [1,\n]}", 2, 1, "a comma follows"},
        {"{\"a\":\n True}", 2, 2, "Python"},
        {"{\"a\": 1}\n\n/* why */", 3, 1, "a comment"},
        {"{\"a\": {\n\"b\": 1}", 2, 8, "ends before"},
    }));
    const JsonFault fault = find_json_fault(text).value_or(JsonFault{});
    CHECK(fault.line == line);
    CHECK(fault.column == column);
    CHECK_THAT(std::string(fault.usual_cause), has(cause));
}

} // namespace allocsim::test
