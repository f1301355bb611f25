#pragma once

#include <string_view>

namespace allocsim {

/// Its line endings and high bit show a transfer in text mode.
inline constexpr std::string_view kAtbMagic = "\x89"
                                              "ATB\r\n\x1a\n";

} // namespace allocsim
