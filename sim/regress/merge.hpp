#pragma once

#include "sim/regress/json_file.hpp"
#include "sim/regress/results.hpp"

#include <deque>

namespace allocsim::regress {

// Each takes one file or more, in any order, and gives what the run would have without `--shard`. Each throws
// InputError for a shard that is missing, repeated or foreign.

Results merge_sweeps(const std::deque<JsonFile>& files);

struct MergedFuzz {
    /// What `fuzz --json` prints.
    std::string json;
    /// A few lines for people.
    std::string text;
    /// The first failure's smallest trace, as JSON Lines; empty if there is no failure.
    std::string failing_trace;
};

MergedFuzz merge_fuzzing(const std::deque<JsonFile>& files);

} // namespace allocsim::regress
