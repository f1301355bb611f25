#pragma once

#include "traces/base/limits.hpp"

#include <string>
#include <string_view>

namespace allocsim {

// Readers and writers share these, so that what is written can be read. They throw InputError, naming the limit.

[[noreturn]] void refuse_length(const TextLimits& limits, std::string_view what = "it");
[[noreturn]] void refuse_value_count(const TextLimits& limits);
[[noreturn]] void refuse_nesting(const TextLimits& limits);

inline void check_line_length(std::uint64_t number, std::string_view line, const TextLimits& limits) {
    if (line.size() > limits.bytes) [[unlikely]] {
        refuse_length(limits, "line " + std::to_string(number));
    }
}

/// Takes no memory, and does not need the JSON to be whole or valid.
void check_json_limits(std::string_view text, const TextLimits& limits);

} // namespace allocsim
