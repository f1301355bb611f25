#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/check/check.hpp"

namespace allocsim {

std::string check_text(const Check& check, Paint paint);
/// For a GitHub step summary.
std::string check_markdown(const Check& check);
std::string check_junit(const Check& check);
std::string check_json(const Check& check);
/// For github-action-benchmark's `customSmallerIsBetter`.
std::string benchmark_json(const Results& results);

/// What happened to a row, for people, a line each, safe for a terminal. None if it is the same.
std::vector<std::string> reasons_for(const Judgement& judgement);

} // namespace allocsim
