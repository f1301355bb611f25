#pragma once

#include "traces/model/trace.hpp"

namespace allocsim {

/// A trace, with what reading it found.
struct LoadedTrace {
    Trace trace;
    std::string_view format;
    /// They hold no path, since reports repeat them.
    std::vector<std::string> warnings{};
    /// Every device in the recording; empty for a format that holds one.
    std::vector<std::string> devices{};
};

} // namespace allocsim
