#pragma once

#include "traces/io/input.hpp"
#include "traces/io/output.hpp"
#include "traces/model/loaded_trace.hpp"

namespace allocsim {

inline constexpr std::string_view kJsonlName = "jsonl";

/// Throws InputError, naming the line.
LoadedTrace read_jsonl(Input& input);
void write_jsonl(const Trace& trace, Output& output, const Progress& progress);

} // namespace allocsim
