#pragma once

#include "traces/base/text.hpp"

#include <algorithm>

namespace allocsim {

/// A key or keyword as the formats spell it: trimmed, and in lower case.
inline std::string folded(std::string_view text) { return to_lower(trim(text)); }

inline bool is_folded(std::string_view text) {
    return trim(text).size() == text.size() && std::ranges::none_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

} // namespace allocsim
