#pragma once

#include "sim/render/text/table.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

// The text forms are for people and may change; programs read the JSON. `name` is the trace's, ready to print.

std::string replay_text(std::string_view name, const PreparedTrace& prepared, const Report& report, Paint paint);
std::string compare_text(std::string_view name, const PreparedTrace& prepared, std::span<const Row> rows, Paint paint);
/// A sentence a line.
std::string compare_conclusion(const PreparedTrace& prepared, std::span<const Row> rows);
std::string info_text(std::string_view name, const PreparedTrace& prepared, Paint paint);
std::string strategies_text(std::span<const StrategyInfo> strategies, Paint paint);
std::string workloads_text();

} // namespace allocsim
