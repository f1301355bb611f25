#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

/// One of the recordings that a file holds, with all its devices.
struct RankRecording {
    /// What the file calls it, such as `rank1`.
    std::string name;
    Recording recording;
};

/// Makes them the devices of one recording, and keeps those that the options ask for. Where there are several, a device
/// is named like `rank1:cuda:0`. Throws InputError.
Recording join_ranks(std::vector<RankRecording> ranks, const ReadOptions& options);

} // namespace allocsim
