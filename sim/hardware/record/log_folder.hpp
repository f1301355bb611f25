#pragma once

#include "sim/hardware/record/process_log.hpp"

#include <filesystem>
#include <map>

namespace allocsim {

/// A private temporary folder, in which the recorded processes make their logs. It goes with the object.
class LogFolder {
public:
    /// Throws MachineError.
    LogFolder();
    LogFolder(const LogFolder&) = delete;
    LogFolder& operator=(const LogFolder&) = delete;
    ~LogFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Notes which processes are alive now. One that is killed cannot log its own end.
    void watch();

    /// All logs, resolved, in the order in which they began. Throws MachineError.
    std::vector<ProcessLog> read();

private:
    struct Sighting {
        Nanos last_seen;
        bool has_ended = false;
    };

    std::filesystem::path path_;
    std::map<std::filesystem::path, Sighting> logs_;
};

} // namespace allocsim
