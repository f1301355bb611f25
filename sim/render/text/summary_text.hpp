#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// The answer in three short lines or fewer: what happened, why, and what to do.
std::vector<std::string> summary_of(const PreparedTrace& prepared, const Report& report);

/// The lines, with the first in the tone of the outcome, and an empty one after them.
std::string summary_text(const std::vector<std::string>& lines, bool is_bad, Paint paint);

/// The verdict on leaks, as a clause.
std::string trend_text(const Growth& growth);

} // namespace allocsim
