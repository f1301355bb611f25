#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

std::string touch_summary(const TouchResult& touch);

// These give nothing for runs on the model.

/// What the driver says, beside what the model predicts.
std::string hardware_text(const Report& report, Paint paint);
std::string hardware_table(std::span<const Row> rows, Paint paint);
std::string corruptions_text(const Trace& trace, const Report& report, Paint paint);

} // namespace allocsim
