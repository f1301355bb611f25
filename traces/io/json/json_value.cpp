#include "traces/io/json/json_value.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"
#include "traces/io/text/whole_number.hpp"

#include <fmt/format.h>

namespace allocsim {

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

const JsonValue& JsonValue::as_list_of_objects() const {
    bool holds = type == Type::Array;
    for (const JsonValue& item : *this) {
        holds = holds && item.type == Type::Object;
    }
    if (!holds) {
        refuse("is not a list of objects");
    }
    return *this;
}

std::string_view JsonValue::number_text() const { return type == Type::String ? trim(content) : source; }

std::uint64_t JsonValue::unusual_magnitude() const {
    const std::string_view digits = number_text().substr(number_text().starts_with('-') ? 1 : 0);
    if (digits.find_first_of("0123456789") != 0) {
        refuse("is not a number; write an integer");
    }
    if (const std::optional<std::uint64_t> hex = parse_hex(digits)) {
        return *hex;
    }
    if (type == Type::String || digits.find_first_of("eE") != std::string_view::npos) {
        const WholeNumber exact = read_whole_number(digits);
        if (!exact.problem.empty()) {
            refuse(type == Type::String
                       ? exact.problem
                       : "has an exponent, and may have lost digits; write an integer below 2^64 in full");
        }
        return exact.value;
    }
    // Data frames write whole numbers as 1024.0.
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

std::uint64_t JsonValue::unusual_unsigned() const {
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
    const std::string word = folded(type == Type::String ? content : source);
    if (word != "true" && word != "false") {
        refuse("is not a boolean; write true or false");
    }
    return word == "true";
}

} // namespace allocsim
