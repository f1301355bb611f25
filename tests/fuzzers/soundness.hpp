#pragma once

#include "traces/io/input.hpp"
#include "traces/model/loaded_trace.hpp"

#include <functional>

namespace allocsim::fuzzers {

using Reader = std::function<LoadedTrace(Input&)>;

/// Throws std::logic_error, which no target catches, unless it holds.
void expect(bool holds, const char* promise);

/// Detects the format as the program does, but then gives the bytes to this reader. It may refuse them with an
/// InputError; a trace that it returns must be consistent, and survive every format that is written.
void check_reader(std::string_view bytes, const Reader& read);

/// The same, and the trace must not depend on where the input's window ends. No input here would fill a real window.
void check_streaming_reader(std::string_view bytes, const Reader& read);

} // namespace allocsim::fuzzers
