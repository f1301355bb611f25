#pragma once

#include "traces/formats/pickle/pickle.hpp"
#include "traces/torch_sizes.hpp"

#include <map>

namespace allocsim::snapshot {

struct Recording;

/// The allocator's options when the snapshot was taken.
struct RecordedSettings {
    torch::Rounding rounding;
    Bytes max_split_size{kMaxUint64};
    Bytes large_segment_size = torch::kDefaultLargeSegment;
    std::optional<bool> is_expandable;
    /// The other options that affect placement and are not at their defaults, as written.
    std::map<std::string, std::string, std::less<>> others;
};

/// From `allocator_settings`, which may be absent. Throws InputError.
RecordedSettings read_settings(const pickle::Objects& objects, pickle::Value dict);

/// The strategy that the recording ran under, as for `-s`.
std::string recorded_allocator(const Recording& recording);

} // namespace allocsim::snapshot
