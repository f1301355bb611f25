#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace allocsim {

/// The length of the JSON value that starts `text`; empty if it goes on past the end.
///
/// This only finds boundaries, which lets a reader stream a large file and parse just the values that it wants.
/// It is exact for valid JSON whose arrays of objects hold nothing else. It also survives what profilers write into
/// names (raw backslashes, bare quotes, stray bytes), by ending a string only at a quote that is followed by something
/// that may follow a string.
std::optional<std::size_t> json_value_length(std::string_view text);

} // namespace allocsim
