#pragma once

#include "sim/hardware/record/process_log.hpp"
#include "traces/model/devices.hpp"
#include "traces/model/recording.hpp"

namespace allocsim {

/// The GPUs on which anything was requested, by name; `events` counts the requests.
std::vector<RecordedDevice> recorded_devices(std::span<const ProcessLog> logs);

/// What all processes did on one device, in order of time. If that is nothing, the trace has only a mark that says so.
LoadedTrace recorded_trace(std::span<const ProcessLog> logs, const std::string& device);

} // namespace allocsim
