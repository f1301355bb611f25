#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/shared/prepared_trace.hpp"
#include "strategies/interface/strategy_info.hpp"

namespace allocsim {

std::string info_text(std::string_view name, const PreparedTrace& prepared, Paint paint);
std::string info_json(const PreparedTrace& prepared);
std::string strategies_text(std::span<const StrategyInfo> strategies, Paint paint);
std::string strategies_json(std::span<const StrategyInfo> strategies);
std::string workloads_text();

} // namespace allocsim
