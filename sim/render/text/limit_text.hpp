#pragma once

#include "sim/studies/fit/new_limit.hpp"

namespace allocsim {

/// The sentences above the line to paste, for a strategy whose users set a limit; may be empty. `needs` is what `fit`
/// gives.
std::string limit_text(const StrategyChoice& strategy, const TraceHeader& header, const std::optional<NewLimit>& limit,
                       Bytes needs);

/// Whether the line would serve, as far as its variables decide that.
inline bool has_line(const std::optional<NewLimit>& limit) { return limit && (limit->limit || !limit->is_settable); }

} // namespace allocsim
