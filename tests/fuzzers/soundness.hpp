#pragma once

#include "traces/formats/shared/format.hpp"

#include <string_view>

namespace allocsim::fuzzers {

/// Throws std::logic_error, which no target catches, unless it holds.
void expect(bool holds, const char* promise);

/// Detects the format as the program does, but then gives the bytes to this format's reader. It may refuse them with
/// an InputError; a trace that it returns must be consistent, and survive every format that is written.
void check_reader(std::string_view bytes, std::string_view format, const ReadOptions& options = {});

/// The same, and the trace must not depend on where the input's window ends. No input here would fill a real window.
void check_streaming_reader(std::string_view bytes, std::string_view format, const ReadOptions& options = {});

} // namespace allocsim::fuzzers
