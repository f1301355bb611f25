#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A trace, with what reading it found.
struct LoadedTrace {
    Trace trace;
    std::string_view format{};
    /// They hold no path, since reports repeat them.
    std::vector<std::string> warnings{};
    /// Every device in the recording; empty for a format that holds one.
    std::vector<std::string> devices{};
    /// The position of its file among those of the job.
    std::size_t rank = 0;
    /// The path of the log that gave a profile its failure.
    std::string failure_log{};
};

/// The traces of one job, by rank and then by device.
struct Recording {
    Recording() = default;
    /// Of one device.
    explicit Recording(LoadedTrace only) { traces.push_back(std::move(only)); }

    std::vector<LoadedTrace> traces;
};

} // namespace allocsim
