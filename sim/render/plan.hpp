#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/plan/plan.hpp"
#include "traces/io/output.hpp"

namespace allocsim {

/// One JSON object and a newline.
std::string plan_json(const PreparedTrace& prepared, const Plan& plan);
std::string plan_text(std::string_view name, const PreparedTrace& prepared, const Plan& plan, Paint paint);
/// The text's last sentences: whether it fits, and what is proved.
std::string plan_verdict(const Trace& trace, const Plan& plan);

/// As interval CSV with offsets.
void write_plan(const Trace& trace, const Plan& plan, Output& output);

} // namespace allocsim
