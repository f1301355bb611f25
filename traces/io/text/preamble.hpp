#pragma once

#include "traces/io/input.hpp"

#include <optional>

namespace allocsim {

/// Whether a line starts with `#` or `//`, or is the fence that text copied from a README has around it.
bool is_comment(std::string_view line);

/// Whether the text starts with `[` and then `{`.
bool starts_list_of_objects(std::string_view text);

/// The blank lines, comments and titles above the start of some JSON.
struct Preamble {
    std::size_t length = 0;
    std::uint64_t lines = 0;
    /// The lines that are neither blank nor comments.
    std::uint64_t titles = 0;
};

/// Empty unless an object, or a list of them, starts a line below at most a few titles. A line that may be what is
/// left of an object is no title.
std::optional<Preamble> find_preamble(std::string_view text);

/// Consumes the preamble, if there is one.
Preamble skip_preamble(Input& input);

} // namespace allocsim
