#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/fit/fit.hpp"

namespace allocsim {

std::string fit_text(const Fits& result, Paint paint);
std::string fit_json(const Fits& result);

} // namespace allocsim
