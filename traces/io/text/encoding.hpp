#pragma once

#include "traces/io/input.hpp"

namespace allocsim {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Makes an unread input give UTF-8 without a byte-order mark. The mark decides; without one the bytes stay as they
/// are.
void decode_text(Input& input);

/// Whether the first bytes have a zero, as UTF-8 text does not. Zeros that a crash left after the text do not count.
inline bool is_binary(std::string_view head) {
    const std::string_view text = head.substr(0, head.find('\0'));
    const bool is_plain = !text.empty() && std::ranges::none_of(text, [](char c) { return c > 0 && c < '\t'; });
    const bool only_ends_in_zeros = is_plain && head.find_first_not_of('\0', text.size()) == std::string_view::npos;
    return text.size() < std::min<std::size_t>(head.size(), 512) && !only_ends_in_zeros;
}

} // namespace allocsim
