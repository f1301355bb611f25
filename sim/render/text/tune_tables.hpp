#pragma once

#include "sim/render/tune.hpp"

namespace allocsim {

/// The baseline, the winner and the trade between memory and time; and for several cases, a line for each.
std::string tune_tables(const TuneResult& result, Paint paint);

} // namespace allocsim
