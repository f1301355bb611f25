#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace allocsim {

inline std::string_view trim(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    return text;
}

std::string to_lower(std::string_view text);

/// A key or keyword as the formats spell it: trimmed, and in lower case.
inline std::string folded(std::string_view text) { return to_lower(trim(text)); }

inline bool is_folded(std::string_view text) {
    return trim(text).size() == text.size() && std::ranges::none_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

/// The parts between separators. An empty last one does not count.
std::vector<std::string_view> split_at(std::string_view text, char separator);

/// Decimal digits and nothing else; empty if that is not so, or the number exceeds 64 bits.
std::optional<std::uint64_t> parse_digits(std::string_view text);

/// A decimal such as `1.5` times `scale`, exactly and rounded down; empty if malformed or too large.
std::optional<std::uint64_t> parse_scaled(std::string_view decimal, std::uint64_t scale);

/// Users' text made safe for a terminal: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// Users' text for a message: printable, in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// The text as a JSON string, quotes included.
std::string json_string(std::string_view text);

/// Whether `word` is `name`, or a slip of the keyboard away from it. Both are in lower case.
bool is_spelled_like(std::string_view word, std::string_view name);

/// A message for a name that is not one of `valid`, with the nearest one that is.
std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string_view> valid);

} // namespace allocsim
