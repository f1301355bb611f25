#pragma once

#include "sim/cli/outputs/command_files.hpp"
#include "traces/model/recording.hpp"

namespace allocsim {

/// For the help of an option that names a trace to write.
std::string trace_name_help();

/// Throws InputError if the output is wanted and its name tells no format; for failing before long work.
void check_trace_name(const OutputArgument& output);

/// In the format of the output's name, with a progress bar.
void write_trace_to(OutputArgument& output, const Trace& trace);

/// What `convert` and `gen` do with a trace: write it and, with `wants_json`, report what `info --json` would.
void deliver_trace(LoadedTrace loaded, OutputArgument& output, CommandFiles& files, bool wants_json);

} // namespace allocsim
