#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/results/results.hpp"

namespace allocsim::regress {

/// A table for each trace.
std::string results_text(const Results& results, Paint paint);

/// A line for each row, under the JSON's keys.
std::string results_csv(const Results& results);

/// The rows' errors and warnings, each once.
std::vector<std::string> results_warnings(const Results& results);

} // namespace allocsim::regress
