#pragma once

#include <cstdint>
#include <string>

namespace allocsim {

enum class Tone : std::uint8_t { Plain, Strong, Faint, Good, Bad };

/// Colours text, if the output is a terminal that wants it.
struct Paint {
    bool is_enabled = false;

    [[nodiscard]] std::string operator()(Tone tone, const std::string& text) const;
};

} // namespace allocsim
