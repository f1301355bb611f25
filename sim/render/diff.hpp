#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/diff/diff.hpp"

namespace allocsim::diff {

std::string diff_text(const PeakDiff& diff, std::string_view old_name, std::string_view new_name, Paint paint);
std::string diff_markdown(const PeakDiff& diff, std::string_view old_name, std::string_view new_name);
std::string diff_json(const PeakDiff& diff);

} // namespace allocsim::diff
