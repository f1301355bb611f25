#pragma once

#include "traces/io/input.hpp"

namespace allocsim {

enum class Encoding : std::uint8_t { Unmarked, MarkedUtf8, Wide };

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Makes an unread input give UTF-8 without a byte-order mark, and returns what it was. UTF-16 and UTF-32 are known by
/// their mark, or by the zeros between their first letters. Any other bytes stay as they are.
Encoding decode_text(Input& input);

/// Whether the first bytes have a zero, as UTF-8 text does not.
inline bool is_binary(std::string_view head) { return head.substr(0, 512).find('\0') != std::string_view::npos; }

} // namespace allocsim
