#pragma once

#include "traces/formats/loaded_trace.hpp"

namespace allocsim {

/// Throws InputError if a trace could not be written there; for failing before long work.
void check_trace_output(const std::string& path, bool wants_json);

/// Saves the trace, with a progress bar; with `wants_json` it then prints what `info --json` would.
void write_trace_output(LoadedTrace loaded, const std::string& path, bool wants_json);

} // namespace allocsim
