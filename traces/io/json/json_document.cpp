#include "traces/io/json/json_document.hpp"

#include "traces/base/text.hpp"
#include "traces/io/input.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>
#include <simdjson.h>

namespace allocsim {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(Input::kPadding >= simdjson::SIMDJSON_PADDING);

[[noreturn]] void fail(simdjson::error_code error) {
    switch (error) {
    case simdjson::MEMALLOC:
        throw std::bad_alloc();
    case simdjson::UTF8_ERROR:
        throw JsonSyntaxError("it is not valid UTF-8");
    case simdjson::UNCLOSED_STRING:
        throw JsonSyntaxError("a string is not closed");
    case simdjson::UNESCAPED_CHARS:
        throw JsonSyntaxError("a string is not closed, or has a control character");
    case simdjson::STRING_ERROR:
        throw JsonSyntaxError("a backslash starts no escape (double it, or write paths with /)");
    case simdjson::NUMBER_ERROR:
        throw JsonSyntaxError("a number is malformed");
    default:
        throw JsonSyntaxError("a brace, bracket, comma, colon or quote is missing or misplaced");
    }
}

template <class T>
T checked(simdjson::simdjson_result<T>&& result) {
    if (result.error() != simdjson::SUCCESS) [[unlikely]] {
        fail(result.error());
    }
    return std::move(result).value_unsafe();
}

/// The grammar alone: a number of any size is valid JSON, though simdjson refuses the huge ones.
bool is_json_number(std::string_view text) {
    const auto skip_one_of = [&](std::string_view characters) {
        const bool found = !text.empty() && characters.find(text[0]) != std::string_view::npos;
        text.remove_prefix(found ? 1 : 0);
        return found;
    };
    const auto skip_digits = [&] {
        const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
        text.remove_prefix(count);
        return count > 0;
    };
    skip_one_of("-");
    if ((!skip_one_of("0") && !skip_digits()) || (skip_one_of(".") && !skip_digits())) {
        return false;
    }
    if (skip_one_of("eE")) {
        skip_one_of("+-");
        return skip_digits() && text.empty();
    }
    return text.empty();
}

void read_number(JsonValue& value) {
    if (!is_json_number(value.source)) {
        throw JsonSyntaxError(fmt::format("{} is not a JSON value", in_quotes(value.source)));
    }
    const std::optional<std::uint64_t> number = parse_digits(value.source);
    value.type = JsonValue::Type::Number;
    value.is_plain_unsigned = number.has_value();
    value.number = number.value_or(0);
}

} // namespace

class JsonDocument::Parser {
public:
    explicit Parser(const TextLimits& limits) : limits_(limits) {}

    const JsonValue& parse(std::string_view text) {
        if (text.size() > limits_.values) {
            check_json_limits(text, limits_);
        }
        try {
            return parse_object(text);
        } catch (const JsonSyntaxError&) {
            check_json_limits(text, limits_); // Brackets that open without end are not a slip of the pen.
            throw;
        }
    }

private:
    const JsonValue& parse_object(std::string_view text) {
        if (!text.starts_with('{')) {
            throw JsonSyntaxError("it does not start with '{'");
        }
        values_.clear();
        document_ = checked(parser_.iterate(text.data(), text.size(), text.size() + Input::kPadding));
        values_.emplace_back().type = JsonValue::Type::Object;
        add_members(checked(document_.get_object()), 1);
        if (document_.current_location().error() == simdjson::SUCCESS) {
            throw JsonSyntaxError("more text follows the object");
        }
        values_[0].source = text;
        values_[0].extent = static_cast<std::uint32_t>(values_.size());
        return values_[0];
    }

    void add_members(ondemand::object object, unsigned depth) {
        for (auto member : object) {
            ondemand::field field = checked(std::move(member));
            const std::string_view key = checked(field.unescaped_key());
            add(key, field.value(), depth);
        }
    }

    void add(std::string_view key, ondemand::value& item, unsigned depth) {
        JsonValue& value = values_.emplace_back();
        value.key = key;
        value.source = trim(item.raw_json_token());
        if (value.source.empty()) [[unlikely]] {
            fail(simdjson::TAPE_ERROR);
        }
        const char first = value.source[0];
        if (first == '"') {
            value.type = JsonValue::Type::String;
            value.content = checked(item.get_string());
        } else if (first == '{' || first == '[') {
            add_container(item, depth + 1);
        } else if (value.source == "true" || value.source == "false") {
            value.type = JsonValue::Type::Boolean;
        } else if (value.source != "null") {
            read_number(value);
        }
    }

    /// Fills the container that was added last.
    void add_container(ondemand::value& item, unsigned depth) {
        if (depth > limits_.nesting) {
            refuse_nesting(limits_);
        }
        const std::size_t index = values_.size() - 1;
        const char* start = values_[index].source.data();
        if (*start == '{') {
            add_members(checked(item.get_object()), depth);
        } else {
            for (auto element : checked(item.get_array())) {
                ondemand::value element_value = checked(simdjson::simdjson_result<ondemand::value>(element));
                add(values_[index].key, element_value, depth);
            }
        }
        JsonValue& value = values_[index];
        value.type = *start == '{' ? JsonValue::Type::Object : JsonValue::Type::Array;
        value.source = trim({start, checked(document_.current_location())});
        value.extent = static_cast<std::uint32_t>(values_.size() - index);
    }

    TextLimits limits_;
    ondemand::parser parser_;
    ondemand::document document_;
    std::vector<JsonValue> values_;
};

JsonDocument::JsonDocument(const TextLimits& limits)
    : longest_(limits.bytes), parser_(std::make_unique<Parser>(limits)) {}

JsonDocument::~JsonDocument() = default;

const JsonValue& JsonDocument::parse_padded(std::string_view text) {
    const JsonValue* plain = shortcut_.parse(text);
    return plain != nullptr && text.size() <= longest_ ? *plain : parser_->parse(trim(text));
}

const JsonValue& JsonDocument::parse(std::string_view text) {
    copy_.assign(text).append(Input::kPadding, ' ');
    return parse_padded({copy_.data(), text.size()});
}

std::string minified(const JsonValue& value) {
    const std::string_view source = value.source;
    std::string compact(source.size() + simdjson::SIMDJSON_PADDING, ' ');
    std::size_t length = 0;
    if (const simdjson::error_code error = simdjson::minify(source.data(), source.size(), compact.data(), length)) {
        fail(error);
    }
    compact.resize(length);
    return compact;
}

bool is_valid_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

} // namespace allocsim
