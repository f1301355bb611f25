#pragma once

#include "traces/base/quantities.hpp"

#include <string>
#include <vector>

namespace allocsim {

/// Rows that deserve one warning between them.
struct RowTally {
    void add(std::uint64_t line) { first_line = count++ == 0 ? line : first_line; }

    void append_warning(std::vector<std::string>& warnings, const std::string& message) const {
        if (count > 0) {
            warnings.push_back(count_of(count, "row") + ", the first at line " + std::to_string(first_line) + ", " +
                               message);
        }
    }

    std::uint64_t count = 0;
    std::uint64_t first_line = 0;
};

/// An id, or a job's output in front of a row, may start so too.
inline constexpr const char* kCommentedRowWarning =
    "started like a comment, and was read; to leave a row out, delete it";

} // namespace allocsim
