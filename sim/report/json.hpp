#pragma once

#include "sim/report/comparison.hpp"

namespace allocsim {

// Each gives one JSON object and a newline. The keys are public: add to them, never rename them.

std::string replay_json(const Subject& subject, const Report& report);
std::string compare_json(const Subject& subject, std::span<const Row> rows);
std::string info_json(const Subject& subject);
std::string strategies_json(std::span<const StrategyInfo> strategies);

} // namespace allocsim
