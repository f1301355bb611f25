#pragma once

#include "sim/cli/outputs/command_files.hpp"
#include "sim/studies/results/results.hpp"

namespace allocsim {

/// What `sweep` and `merge` do with results: warn, write `-o` and `--csv`, and report.
void deliver_results(const Results& results, OutputArgument& output, OutputArgument& csv, CommandFiles& files,
                     bool wants_json);

} // namespace allocsim
