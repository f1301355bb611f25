#pragma once

#include <cstdint>
#include <string_view>

namespace allocsim {

/// One value of a CSV row. The conversions are exact, or throw InputError.
struct CsvCell {
    /// The column's name, in lower case.
    std::string_view column;
    /// Without quotes or outer spaces; empty too if the file lacks the column.
    std::string_view text;

    [[nodiscard]] std::uint64_t as_unsigned() const;
    [[nodiscard]] std::int64_t as_signed() const;

    /// Throws InputError, with the column and the value in front of `problem`.
    [[noreturn]] void refuse(std::string_view problem) const;
};

} // namespace allocsim
