#pragma once

#include "sim/cli/options/command.hpp"
#include "sim/engine/devices/capacity.hpp"

namespace allocsim {

// The values of options that several commands have. Each throws InputError.

std::uint64_t parse_positive_count(std::string_view text);
/// A bare number is seconds here, and `m` is minutes, since nobody means less.
Nanos parse_positive_duration(std::string_view text);
/// From `--jobs`, or one for each core.
std::size_t jobs_from(const OptionText& text);

} // namespace allocsim
