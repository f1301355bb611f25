#pragma once

#include "traces/model/recording.hpp"

namespace allocsim::xla {

/// The temporaries of an `HloProto`, at XLA's own offsets. The trace has no events if the program has no temporaries.
/// Throws InputError.
LoadedTrace read_program(std::string_view message);

/// What a program's heap holds at its peak, by operation.
std::vector<BlockPart> parts_at_peak(const Trace& program);

} // namespace allocsim::xla
