#pragma once

#include "sim/studies/results/results.hpp"
#include "traces/io/json/json_file.hpp"

#include <deque>

namespace allocsim {

/// Takes one file or more, in any order, and gives what the sweep would have unsharded. Throws InputError for
/// a shard that is missing, repeated or foreign.
Results merge_sweeps(const std::deque<JsonFile>& files);

} // namespace allocsim
