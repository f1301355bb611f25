#pragma once

#include "traces/base/units.hpp"

#include <string>
#include <string_view>

namespace allocsim {

// The parsers throw InputError, with the cause and an example.

/// `4096`, `512k`, `1.5GiB`, `80GB`. A bare letter is binary, like its `iB` form.
Bytes parse_size(std::string_view text);
/// `250us`, `1.5ms`, `2s`. A bare number is nanoseconds.
Nanos parse_duration(std::string_view text);
/// `2000000`, `2M`, `10k`, in powers of a thousand.
std::uint64_t parse_count(std::string_view text);
/// A decimal from 0 to 1, as the nearest double.
double parse_fraction(std::string_view text);

std::string format_size(Bytes size);
/// Short, and not rounded: `64MiB`, `1000B`.
std::string exact_size(Bytes size);
std::string format_duration(Nanos duration);
/// With thousands separated by commas.
std::string format_count(std::uint64_t count);
/// `1 stall`, `2 stalls`.
std::string count_of(std::uint64_t count, std::string_view noun);

} // namespace allocsim
