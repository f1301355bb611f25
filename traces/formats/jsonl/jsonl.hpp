#pragma once

#include "traces/formats/shared/format.hpp"

namespace allocsim {

inline constexpr std::string_view kJsonlName = "jsonl";

void write_jsonl(const Trace& trace, Output& output, const Progress& progress);

} // namespace allocsim
