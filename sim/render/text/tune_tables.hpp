#pragma once

#include "sim/render/tune.hpp"

namespace allocsim {

/// The case's file, and its device where that tells it from another.
std::string case_label(const TuneResult& result, const TuningCase& one);

/// The baseline, the winner and the trade between memory and time; and for several cases, a line for each.
std::string tune_tables(const TuneResult& result, Paint paint);

} // namespace allocsim
