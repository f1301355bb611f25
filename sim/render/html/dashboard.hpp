#pragma once

#include "sim/studies/dashboard/result_history.hpp"

namespace allocsim {

/// A whole HTML document.
std::string dashboard_page(const ResultHistory& history, std::span<const Trend> trends);
/// One object and a newline. The keys are public: add to them, never rename them.
std::string dashboard_json(const ResultHistory& history, std::span<const Trend> trends);
/// A line for people.
std::string dashboard_text(const ResultHistory& history, std::span<const Trend> trends);

} // namespace allocsim
