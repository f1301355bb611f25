#pragma once

#include "sim/render/dashboard.hpp"
#include "sim/render/json/json_parts.hpp"

namespace allocsim {

/// The object that `dashboard_json` prints.
Json history_json(const Dashboard& dashboard);

/// The `key`, `name` and `unit` of each of a point's figures.
Json measures_json();

} // namespace allocsim
