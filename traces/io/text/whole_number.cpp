#include "traces/io/text/whole_number.hpp"

#include "traces/base/text.hpp"

#include <charconv>

namespace allocsim {
namespace {

/// A spreadsheet keeps no more of a number.
constexpr std::size_t kExactDigits = 15;
constexpr WholeNumber kNotWhole{.problem =
                                    "is not a whole number; write digits only, with no unit or thousands separator"};

bool consists_of(std::string_view text, std::string_view characters) {
    return text.find_first_not_of(characters) == std::string_view::npos;
}

WholeNumber from_digits(std::string_view digits) {
    const std::optional<std::uint64_t> value = parse_digits(digits);
    return value ? WholeNumber{*value} : kNotWhole;
}

/// `1.024E+03` spells out every digit of 1024. `1.05E+06` does not, and stands for any of ten thousand numbers.
WholeNumber from_scientific(std::string_view whole, std::string_view fraction, std::string_view exponent_text) {
    const std::optional<std::uint64_t> exponent =
        parse_digits(exponent_text.substr(exponent_text.starts_with('+') ? 1 : 0));
    if (!exponent || !parse_digits(whole) || !consists_of(fraction, "0123456789")) {
        return kNotWhole;
    }
    if (*exponent > fraction.size() || whole.size() + *exponent > kExactDigits) {
        return {.problem = "may have lost digits, as in a spreadsheet; use the original file, or save the column as "
                           "whole numbers"};
    }
    if (!consists_of(fraction.substr(*exponent), "0")) {
        return kNotWhole;
    }
    return from_digits(std::string(whole).append(fraction.substr(0, *exponent)));
}

} // namespace

WholeNumber read_whole_number(std::string_view digits) {
    if (const std::optional<std::uint64_t> value = parse_digits(digits)) {
        return {*value};
    }
    if (!digits.empty() && consists_of(digits, "0123456789")) {
        return {.problem = "does not fit in 64 bits; correct it"};
    }
    const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
    const std::string_view whole = mantissa.substr(0, mantissa.find_first_of(".,"));
    const std::string_view fraction = mantissa.substr(std::min(whole.size() + 1, mantissa.size()));
    if (mantissa.size() < digits.size()) {
        return from_scientific(whole, fraction, digits.substr(mantissa.size() + 1));
    }
    // `1.000` may be a thousand.
    return (fraction == "0" || fraction == "00") && whole.size() <= kExactDigits ? from_digits(whole) : kNotWhole;
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
    if (!text.starts_with("0x") && !text.starts_with("0X")) {
        return std::nullopt;
    }
    std::uint64_t value = 0;
    const char* end = std::to_address(text.end());
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()) + 2, end, value, 16);
    return error == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

} // namespace allocsim
