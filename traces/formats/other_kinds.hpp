#pragma once

#include <optional>
#include <string_view>

namespace allocsim {

/// A kind of file that is taken for a trace, and is none.
struct OtherKind {
    /// Follows "this is".
    std::string_view name;
    /// How to get a trace instead.
    std::string_view remedy;
};

inline constexpr std::string_view kReadableFormats =
    "allocsim reads JSON Lines, .atb, PyTorch snapshots and profiles, RMM logs and interval CSV, plain, gzip or zstd";

// Each looks at the first bytes of a file.

/// Whether they have a zero, as text does not.
bool is_binary(std::string_view head);

/// Matches no trace.
std::optional<OtherKind> find_binary_kind(std::string_view head);

// A trace may quote anything, so these are only for what has not been found to be one.

/// By one member of the outermost object, as it is written; `key` has its quotes.
std::optional<OtherKind> find_json_kind(std::string_view key, std::string_view value);
std::optional<OtherKind> find_page_kind(std::string_view head);
std::optional<OtherKind> find_text_kind(std::string_view head);

} // namespace allocsim
