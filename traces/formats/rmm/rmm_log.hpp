#pragma once

#include "traces/io/input.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

inline constexpr std::string_view kRmmLogHeader = "Thread,Time,Action,Pointer,Size,Stream";

/// Whether an RMM event log starts at this line: it is the header, or a row of a log that has lost its own.
/// Throws InputError for a faulty header.
bool starts_rmm_log(std::string_view line);

/// Reads the rows, and passes over other text between them. Throws InputError, naming the line.
LoadedTrace read_rmm_log(Input& input);

} // namespace allocsim
