#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/tune/tune.hpp"

namespace allocsim {

std::string tune_text(const TuneResult& result, Paint paint);
std::string tune_json(const TuneResult& result);

} // namespace allocsim
