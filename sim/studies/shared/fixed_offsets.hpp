#pragma once

#include "strategies/models/registry.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

inline constexpr std::string_view kCompiledLayoutName = "xla-layout";

/// A strategy that reserves one segment of that height, and answers the requests with these offsets, in order.
StrategyChoice fixed_offsets(std::string_view name, std::vector<Offset> offsets, Bytes height);

/// For a compiled program: one that puts its temporaries where the compiler did.
std::optional<StrategyChoice> compiled_layout(const Trace& trace);

} // namespace allocsim
