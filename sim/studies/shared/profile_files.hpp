#pragma once

#include "sim/studies/shared/prepared_trace.hpp"

namespace allocsim {

// JAX's and TensorFlow's profiler writes a folder, and leaves a failure to the program's log.

inline constexpr std::string_view kProfileEnding = ".xplane.pb";

struct JobFile {
    TraceSource source;
    /// The user named it, or it is surely meant.
    bool is_named = true;
};

/// Drops what the profiler wrote beside its profiles, and the logs that a profile takes its failure from or that have
/// no dump. Returns warnings of the logs that suit no profile.
std::vector<std::string> gather_profiles(std::vector<JobFile>& files);

} // namespace allocsim
