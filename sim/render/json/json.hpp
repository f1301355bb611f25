#pragma once

#include "sim/studies/compare/compare.hpp"

namespace allocsim {

// Each gives one JSON object and a newline. The keys are public: add to them, never rename them.

std::string replay_json(const PreparedTrace& prepared, const Report& report);
std::string compare_json(const PreparedTrace& prepared, std::span<const Row> rows);
std::string info_json(const PreparedTrace& prepared);
std::string strategies_json(std::span<const StrategyInfo> strategies);

} // namespace allocsim
