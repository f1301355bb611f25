#pragma once

#include "traces/model/loaded_trace.hpp"

namespace allocsim {

/// The traces of one job, by rank and then by device.
struct Recording {
    Recording() = default;
    /// Of one device.
    explicit Recording(LoadedTrace only) { traces.push_back(std::move(only)); }

    std::vector<LoadedTrace> traces;
};

} // namespace allocsim
