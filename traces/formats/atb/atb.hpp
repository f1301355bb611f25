#pragma once

#include "traces/io/input.hpp"
#include "traces/io/output.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

inline constexpr std::string_view kAtbName = "atb";
/// Its line endings and high bit show a transfer in text mode.
inline constexpr std::string_view kAtbMagic = "\x89"
                                              "ATB\r\n\x1a\n";

/// Throws InputError, naming the byte.
LoadedTrace read_atb(Input& input);
void write_atb(const Trace& trace, Output& output);

} // namespace allocsim
