#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace allocsim {

struct WholeNumber {
    std::uint64_t value = 0;
    /// Why there is none, and the remedy, worded to follow the text that was read. Empty if there is one.
    std::string_view problem{};
};

/// An unsigned number as a person or a spreadsheet writes it, such as `1024.0` or `1.024E+03`: exactly, or not at all.
WholeNumber read_whole_number(std::string_view digits);

/// `0x` and up to 16 hex digits.
std::optional<std::uint64_t> parse_hex(std::string_view text);

} // namespace allocsim
