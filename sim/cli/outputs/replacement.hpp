#pragma once

#include "sim/cli/options/output_argument.hpp"

namespace allocsim {

/// Throws InputError if the file is a recording that such an output could not have written. A shell's pattern after an
/// option, as in `--html rank*.pickle`, makes the first recording the output.
void refuse_to_replace_recording(const std::string& path, OutputArgument::Content content);

} // namespace allocsim
