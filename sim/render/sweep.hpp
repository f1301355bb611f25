#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/results/results.hpp"

namespace allocsim {

/// A table for each trace.
std::string results_text(const Results& results, Paint paint);
/// The file that users keep, which `read_results` reads.
std::string results_json(const Results& results);
/// A line for each row, under the JSON's keys.
std::string results_csv(const Results& results);
/// The rows' errors and warnings, each once.
std::vector<std::string> results_warnings(const Results& results);

} // namespace allocsim
