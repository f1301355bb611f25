#pragma once

#include "traces/formats/loaded_trace.hpp"
#include "traces/io/input.hpp"
#include "traces/io/output.hpp"

namespace allocsim {

inline constexpr std::string_view kJsonlName = "jsonl";

/// Throws InputError, naming the line.
LoadedTrace read_jsonl(Input& input);
void write_jsonl(const Trace& trace, Output& output, const Progress& progress);

} // namespace allocsim
