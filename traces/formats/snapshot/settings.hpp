#pragma once

#include "traces/formats/snapshot/pickle/pickle.hpp"
#include "traces/model/start_state.hpp"
#include "traces/model/torch_sizes.hpp"

#include <map>

namespace allocsim::snapshot {

struct DeviceState;

/// The allocator's options when the snapshot was taken.
struct RecordedSettings {
    [[nodiscard]] Bytes rounded(Bytes size) const { return rounding.round(size).value_or(size); }
    /// What a request gets of `room` free bytes in that segment: all of them, if the rest is not split off.
    [[nodiscard]] Bytes block_length(Bytes requested, Bytes room, const StartSegment& segment) const;
    /// Whether the allocator may release some idle segments and keep others.
    [[nodiscard]] bool releases_selectively() const {
        return max_split_size < Bytes{kMaxUint64 / 2} || others.contains("garbage_collection_threshold");
    }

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
std::string recorded_allocator(const DeviceState& device);

} // namespace allocsim::snapshot
