#pragma once

#include <span>
#include <string>
#include <vector>

namespace allocsim {

/// Of one file. Each takes a pass over what the devices share, so this bounds the work.
inline constexpr std::size_t kMostDevices = 128;

/// One device of a recording that holds several.
struct RecordedDevice {
    /// `cpu`, `cuda:1`, `hip:0`, ...
    std::string name;
    std::size_t events = 0;
    bool has_failure = false;
};

/// The position of the device that `wanted` names (`1`, `cuda`, `cuda:1`, `cpu`). By default, and among several
/// that match: one that failed, else the GPU with most events. Throws InputError if none matches.
std::size_t choose_device(std::span<const RecordedDevice> devices, std::string_view wanted);

/// The position of that one device, or with `wants_every` of all that `wanted` names.
std::vector<std::size_t> choose_devices(std::span<const RecordedDevice> devices, std::string_view wanted,
                                        bool wants_every);

/// The host's pinned memory, in a snapshot.
inline constexpr std::string_view kPinnedDevice = "host";

/// Whether it is the host's memory, and no GPU.
inline bool is_host(std::string_view device) {
    const std::string_view last = device.substr(device.rfind(':') + 1);
    return last == "cpu" || last == kPinnedDevice;
}

/// Starts the name of a compiled program that a profile holds beside its devices.
inline constexpr std::string_view kProgramPrefix = "program:";

/// Whether `wanted` names that device. Every device matches an empty name.
bool device_matches(std::string_view device, std::string_view wanted);

} // namespace allocsim
