#pragma once

#include "traces/model/recording.hpp"

#include <nlohmann/json_fwd.hpp>

namespace allocsim::test {

inline constexpr std::uint64_t kMiB = 1U << 20U;

/// The value as a pickle of protocol 2.
std::string pickled(const nlohmann::json& value);

/// An ordinary segment of device 0. `blocks` gives each block's size, negative for an inactive one.
nlohmann::json segment_at(std::uint64_t address, const std::vector<std::int64_t>& blocks);

/// A history in shorthand, with addresses and sizes in MiB: `segment_alloc 100 20; alloc 100 3; free 100 3`.
/// `free` is both of PyTorch's events. A fourth word is the name of a frame; `oom` takes its `device_free` first.
nlohmann::json history_of(std::string_view shorthand);

nlohmann::json snapshot_of(const std::vector<nlohmann::json>& segments, std::string_view history);

LoadedTrace load_snapshot(const nlohmann::json& snapshot, const std::string& device = "");

} // namespace allocsim::test
