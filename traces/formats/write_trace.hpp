#pragma once

#include "traces/base/progress.hpp"
#include "traces/io/output.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// In a format that `format_for_name` gives. It does not commit the output.
void write_trace(const Trace& trace, std::string_view format, Output& output, const Progress& progress = {});

} // namespace allocsim
