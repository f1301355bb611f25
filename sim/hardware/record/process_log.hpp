#pragma once

#include "traces/base/units.hpp"
#include "traces/recorders/raw_log.hpp"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace allocsim {

/// What one recorder logged in one process.
struct ProcessLog {
    raw_log::Api api{};
    /// Such as `python (process 4711)`.
    std::string name{};
    /// Comma-separated lists, through which a device's number goes in turn.
    std::vector<std::string> visible_devices{};
    /// Why the log is empty or ends early.
    std::string problem{};
    std::span<raw_log::Record> records{};
    /// Keeps `records` valid.
    std::shared_ptr<void> storage{};
    /// When the process was last known to be alive.
    Nanos last_seen{};
    bool is_running = false;

    /// Such as `cuda:1`, the same in all processes; empty for what is not a GPU.
    [[nodiscard]] std::string device_name(std::uint16_t device) const;
};

/// Puts into each record what only others tell: a call that was refused becomes Kind::None, a request or trim gets the
/// device of its pool or stream, and virtual memory gets the address of its first mapping.
void resolve_records(std::span<raw_log::Record> records);

} // namespace allocsim
