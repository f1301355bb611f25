#pragma once

#include <span>
#include <string>

namespace allocsim {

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

/// Whether `wanted` names that device. Every device matches an empty name.
bool device_matches(std::string_view device, std::string_view wanted);

} // namespace allocsim
