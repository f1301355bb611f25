#pragma once

#include "sim/studies/ranks/ranks.hpp"

namespace allocsim {

/// The answer in three short lines or fewer.
std::vector<std::string> ranks_summary(const Ranks& result);

/// How long the folder is that all the names start with.
std::size_t shared_folder_length(const Ranks& result);

/// How a rank ended, in a few words; nothing if all is well.
std::string rank_outcome(const Rank& rank);

} // namespace allocsim
