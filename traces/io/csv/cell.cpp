#include "traces/io/csv/cell.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"
#include "traces/io/text/whole_number.hpp"

#include <fmt/format.h>

#include <limits>

namespace allocsim {
namespace {

/// `digits` is the cell's text without a sign.
std::uint64_t magnitude_of(const CsvCell& cell, std::string_view digits) {
    const WholeNumber number = read_whole_number(digits);
    if (!number.problem.empty()) {
        cell.refuse(number.problem);
    }
    return number.value;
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
