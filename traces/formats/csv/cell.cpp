#include "traces/formats/csv/cell.hpp"

#include "traces/support/errors.hpp"
#include "traces/support/text.hpp"

#include <fmt/format.h>

#include <limits>

namespace allocsim {
namespace {

/// A spreadsheet keeps no more of a number.
constexpr std::size_t kExactDigits = 15;

bool consists_of(std::string_view text, std::string_view characters) {
    return text.find_first_not_of(characters) == std::string_view::npos;
}

/// `1.024E+03` spells out every digit of 1024. `1.05E+06` does not, and stands for any of ten thousand numbers.
std::optional<std::uint64_t> parse_scientific(const CsvCell& cell, std::string_view whole, std::string_view fraction,
                                              std::string_view exponent_text) {
    const std::optional<std::uint64_t> exponent =
        parse_digits(exponent_text.substr(exponent_text.starts_with('+') ? 1 : 0));
    if (!exponent || !parse_digits(whole) || !consists_of(fraction, "0123456789")) {
        return std::nullopt;
    }
    if (*exponent > fraction.size() || whole.size() + *exponent > kExactDigits) {
        cell.refuse("has lost digits, as in a spreadsheet; use the original file, or save the column as whole numbers");
    }
    if (!consists_of(fraction.substr(*exponent), "0")) {
        return std::nullopt;
    }
    return parse_digits(std::string(whole).append(fraction.substr(0, *exponent)));
}

/// `digits` is the cell's text without a sign.
std::uint64_t magnitude_of(const CsvCell& cell, std::string_view digits) {
    std::optional<std::uint64_t> value = parse_digits(digits);
    if (value) {
        return *value;
    }
    if (!digits.empty() && consists_of(digits, "0123456789")) {
        cell.refuse("does not fit in 64 bits; correct it");
    }
    const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
    const std::string_view whole = mantissa.substr(0, mantissa.find_first_of(".,"));
    const std::string_view fraction = mantissa.substr(std::min(whole.size() + 1, mantissa.size()));
    if (mantissa.size() < digits.size()) {
        value = parse_scientific(cell, whole, fraction, digits.substr(mantissa.size() + 1));
    } else if ((fraction == "0" || fraction == "00") && whole.size() <= kExactDigits) { // `1.000` may be a thousand.
        value = parse_digits(whole);
    }
    if (!value) {
        cell.refuse("is not a whole number; write digits only, with no unit or thousands separator");
    }
    return *value;
}

} // namespace

std::uint64_t CsvCell::as_unsigned() const {
    if (text.starts_with('-')) {
        refuse("is negative; write 0 or more");
    }
    return magnitude_of(*this, text);
}

std::int64_t CsvCell::as_signed() const {
    const bool is_negative = text.starts_with('-');
    const std::uint64_t magnitude = magnitude_of(*this, text.substr(is_negative ? 1 : 0));
    if (magnitude > std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (is_negative ? 1U : 0U)) {
        refuse("does not fit in a signed 64-bit number; correct it");
    }
    return static_cast<std::int64_t>(is_negative ? 0 - magnitude : magnitude);
}

void CsvCell::refuse(std::string_view problem) const {
    if (text.empty()) {
        throw InputError(fmt::format("{} is empty; fill it in, or remove the row", column));
    }
    throw InputError(fmt::format("{} {} {}", column, in_quotes(text), problem));
}

} // namespace allocsim
