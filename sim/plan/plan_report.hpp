#pragma once

#include "sim/plan/plan.hpp"
#include "sim/report/report.hpp"
#include "sim/report/table.hpp"

namespace allocsim {

/// One JSON object and a newline.
std::string plan_json(const Subject& subject, const Plan& plan);
std::string plan_text(std::string_view name, const Subject& subject, const Plan& plan, Paint paint);
/// The text's last sentences: whether it fits, and what is proved.
std::string plan_verdict(const Trace& trace, const Plan& plan);

} // namespace allocsim
