#pragma once

#include "traces/formats/snapshot/pickle/pickle.hpp"
#include "traces/model/start_state.hpp"
#include "traces/model/torch_sizes.hpp"

#include <map>
#include <set>

namespace allocsim::snapshot {

struct DeviceState;

enum class Platform : std::uint8_t { Cuda, Xpu, Ascend };

/// The allocator's options when the snapshot was taken.
struct RecordedSettings {
    [[nodiscard]] Bytes rounded(Bytes size) const { return rounding.round(size).value_or(size); }
    /// What a request gets of `room` free bytes in that segment: all of them, if the rest is not split off.
    [[nodiscard]] Bytes block_length(Bytes requested, Bytes room, const StartSegment& segment) const;
    /// Whether the allocator may release some idle segments and keep others.
    [[nodiscard]] bool releases_selectively() const {
        return max_split_size < Bytes{kMaxUint64 / 2} || others.contains("garbage_collection_threshold");
    }

    Platform platform = Platform::Cuda;
    torch::Rounding rounding;
    Bytes max_split_size{kMaxUint64};
    Bytes large_segment_size = torch::kDefaultLargeSegment;
    std::optional<bool> is_expandable;
    /// The other options that affect placement and are not at their defaults, as written.
    std::map<std::string, std::string, std::less<>> others;
    /// The addresses of an expandable segment, if the settings give them in bytes.
    std::optional<Bytes> reservation;
    /// The `key:value` items that do not affect placement.
    std::vector<std::string> unmodelled;
};

/// From `allocator_settings`, which may be absent. Throws InputError.
RecordedSettings read_settings(const pickle::Objects& objects, pickle::Value dict);

/// The strategy that the recording ran under, as for `-s`.
std::string recorded_allocator(const DeviceState& device);

/// The private pools that take their segments from an allocator of the program's own.
std::set<TextId> pools_with_own_allocator(const DeviceState& device);

/// Of settings that the model cannot follow, or that the GPU did not.
std::vector<std::string> settings_warnings(const DeviceState& device);

} // namespace allocsim::snapshot
