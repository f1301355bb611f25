#pragma once

#include "traces/io/input.hpp"

namespace allocsim {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Makes an unread input give UTF-8 without a byte-order mark. The mark decides; without one the bytes stay as they
/// are.
void decode_text(Input& input);

/// Whether the first bytes have a zero, as UTF-8 text does not. Zeros that a crash left after the text do not count.
inline bool is_binary(std::string_view head) {
    return head.substr(0, head.find_last_not_of('\0')).substr(0, 512).find('\0') != std::string_view::npos;
}

} // namespace allocsim
