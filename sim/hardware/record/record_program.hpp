#pragma once

#include <functional>
#include <string>
#include <vector>

namespace allocsim {

struct RecordRequest {
    std::vector<std::string> command;
    std::string output;
    /// As for `--device`, or `all` for a file each.
    std::string device;
    std::function<void(std::string_view)> warn;
    /// Told of each file that was written.
    std::function<void(std::string_view)> inform;
};

/// Runs the command under the recorders, saves its trace, and returns its exit status. Throws InputError or
/// MachineError before it runs, or if it succeeded but there is no trace.
int record_program(const RecordRequest& request);

} // namespace allocsim
