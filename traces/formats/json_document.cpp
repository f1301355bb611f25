#include "traces/formats/json_document.hpp"

#include "traces/io/input.hpp"
#include "traces/support/text.hpp"

#include <fmt/format.h>
#include <simdjson.h>

namespace allocsim {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(Input::kPadding >= simdjson::SIMDJSON_PADDING);

constexpr unsigned kMaxDepth = 200;

[[noreturn]] void fail(simdjson::error_code error) {
    switch (error) {
    case simdjson::MEMALLOC:
        throw std::bad_alloc();
    case simdjson::UTF8_ERROR:
        throw JsonSyntaxError("it is not valid UTF-8");
    case simdjson::UNCLOSED_STRING:
        throw JsonSyntaxError("a string is not closed");
    case simdjson::UNESCAPED_CHARS:
    case simdjson::STRING_ERROR:
        throw JsonSyntaxError("a string has a bad escape or a control character");
    case simdjson::NUMBER_ERROR:
        throw JsonSyntaxError("a number is malformed");
    default:
        throw JsonSyntaxError("a brace, bracket, comma, colon or quote is missing or misplaced");
    }
}

template <class T>
[[gnu::always_inline]] inline T checked(simdjson::simdjson_result<T>&& result) {
    if (result.error() != simdjson::SUCCESS) [[unlikely]] {
        fail(result.error());
    }
    return std::move(result).value_unsafe();
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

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

/// A token runs up to the next one.
std::string_view without_trailing_space(std::string_view token) {
    return token.empty() || token.back() > ' ' ? token : trim(token);
}

void read_number(JsonValue& value) {
    constexpr std::size_t kDigitsThatAlwaysFit = 19;
    const std::string_view text = value.source;
    std::uint64_t number = 0;
    std::size_t digits = 0;
    for (; digits < text.size() && is_digit(text[digits]); ++digits) {
        number = number * 10 + static_cast<unsigned>(text[digits] - '0');
    }
    value.type = JsonValue::Type::Number;
    value.number = number;
    value.is_plain_unsigned =
        digits == text.size() && digits <= kDigitsThatAlwaysFit && (text[0] != '0' || digits == 1);
    if (!value.is_plain_unsigned && !is_json_number(text)) {
        throw JsonSyntaxError(fmt::format("{} is not a JSON value", in_quotes(text)));
    }
}

} // namespace

class JsonDocument::Parser {
public:
    const JsonValue& parse(std::string_view text) {
        text = trim(text);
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

private:
    /// The content of the string that starts at `start`, if it has no escape and so needs no copy.
    static std::optional<std::string_view> plain_content(const char* start) {
        const char* end = start;
        while (*end != '"' && *end != '\\') {
            ++end;
        }
        return *end == '"' ? std::optional{std::string_view(start, end)} : std::nullopt;
    }

    void add_members(ondemand::object object, unsigned depth) {
        for (auto member : object) {
            ondemand::field field = checked(std::move(member));
            const std::optional<std::string_view> plain = plain_content(field.key().raw());
            add(plain ? *plain : checked(field.unescaped_key()), field.value(), depth);
        }
    }

    [[gnu::always_inline]] void add(std::string_view key, ondemand::value& item, unsigned depth) {
        JsonValue& value = values_.emplace_back();
        value.key = key;
        value.source = without_trailing_space(item.raw_json_token());
        if (value.source.empty()) [[unlikely]] {
            fail(simdjson::TAPE_ERROR);
        }
        const char first = value.source[0];
        if (first == '"') {
            const std::optional<std::string_view> plain = plain_content(value.source.data() + 1);
            value.type = JsonValue::Type::String;
            if (plain) {
                checked(item.get_raw_json_string()); // Skipping would take a string before a colon for a key.
            }
            value.content = plain ? *plain : checked(item.get_string());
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
        if (depth > kMaxDepth) {
            throw JsonSyntaxError(fmt::format("it nests more than {} deep", kMaxDepth));
        }
        const std::size_t index = values_.size() - 1;
        const char* start = values_[index].source.data();
        if (*start == '{') {
            add_members(checked(item.get_object()), depth);
        } else {
            for (auto element : checked(item.get_array())) {
                ondemand::value element_value = checked(std::move(element));
                add(values_[index].key, element_value, depth);
            }
        }
        JsonValue& value = values_[index];
        value.type = *start == '{' ? JsonValue::Type::Object : JsonValue::Type::Array;
        value.source = trim({start, checked(document_.current_location())});
        value.extent = static_cast<std::uint32_t>(values_.size() - index);
    }

    ondemand::parser parser_;
    ondemand::document document_;
    std::vector<JsonValue> values_;
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>()) {}

JsonDocument::~JsonDocument() = default;

const JsonValue& JsonDocument::parse_padded(std::string_view text) { return parser_->parse(text); }

const JsonValue& JsonDocument::parse(std::string_view text) {
    copy_.assign(text).append(Input::kPadding, ' ');
    return parse_padded({copy_.data(), text.size()});
}

const JsonValue* JsonValue::find(std::string_view name) const {
    for (const JsonValue& member : *this) {
        if (type == Type::Object && member.key == name && member.type != Type::Null) {
            return &member;
        }
    }
    return nullptr;
}

const JsonValue& JsonValue::at(std::string_view name) const {
    const JsonValue* member = find(name);
    if (member == nullptr) {
        throw InputError(fmt::format("\"{}\" is missing; add it", name));
    }
    return *member;
}

void JsonValue::refuse(std::string_view problem) const {
    throw InputError(fmt::format("\"{}\" is {}, which {}", printable(key), in_quotes(source), problem));
}

std::uint64_t JsonValue::unusual_magnitude() const {
    if (type != Type::Number) {
        refuse("is not a number; write an integer, without quotes");
    }
    if (source.find_first_of("eE") != std::string_view::npos) {
        refuse("has an exponent; write an integer below 2^64 in full");
    }
    // Data frames write whole numbers as 1024.0.
    const std::string_view digits = source.substr(source.starts_with('-') ? 1 : 0);
    const std::size_t point = std::min(digits.find('.'), digits.size());
    if (digits.find_first_not_of(".0", point) != std::string_view::npos) {
        refuse("is fractional; write an integer");
    }
    const std::optional<std::uint64_t> whole = parse_digits(digits.substr(0, point));
    if (!whole) {
        refuse(fmt::format("is too large: it overflows 64 bits; the most is {}", kMaxUint64));
    }
    return *whole;
}

std::uint64_t JsonValue::as_unsigned() const {
    if (is_negative()) {
        refuse("is negative; write an integer of 0 or more");
    }
    return magnitude();
}

std::string_view JsonValue::as_string() const {
    if (type != Type::String) {
        refuse("is not a string; put it in quotes");
    }
    return content;
}

bool JsonValue::as_boolean() const {
    if (type != Type::Boolean) {
        refuse("is not a boolean; write true or false");
    }
    return source == "true";
}

std::string JsonValue::minified() const {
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
