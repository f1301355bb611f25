#pragma once

#include "sim/studies/shared/json_file.hpp"

#include <deque>

namespace allocsim::regress {

struct MergedFuzz {
    /// What `fuzz --json` prints.
    std::string json;
    /// A few lines for people.
    std::string text;
    /// The first failure's smallest trace, as JSON Lines; empty if there is no failure.
    std::string failing_trace;
};

/// As `merge_sweeps`, for the shards of fuzzing.
MergedFuzz merge_fuzzing(const std::deque<JsonFile>& files);

} // namespace allocsim::regress
