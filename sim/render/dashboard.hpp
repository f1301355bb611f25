#pragma once

#include "sim/studies/dashboard/dashboard.hpp"

namespace allocsim {

/// A line.
std::string dashboard_text(const Dashboard& dashboard);
std::string dashboard_json(const Dashboard& dashboard);
std::string dashboard_page(const Dashboard& dashboard);

} // namespace allocsim
