#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

/// The first is the native one, JSON Lines.
std::span<const Format> formats();

/// The format that is written under this file name; null if the name has no format's suffix, as `-` has none.
const Format* format_by_suffix(std::string_view path);

/// The `word` of each format that has one, as in "a, b or c".
std::string list_formats(std::string_view (*word)(const Format&), std::string_view conjunction);

} // namespace allocsim
