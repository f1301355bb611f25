#pragma once

#include "sim/plan/plan.hpp"
#include "sim/report/comparison.hpp"
#include "sim/report/json_parts.hpp"
#include "sim/report/table.hpp"

namespace allocsim {

/// One JSON object and a newline.
std::string plan_json(const Subject& subject, const Plan& plan);
std::string plan_text(std::string_view name, const Subject& subject, const Plan& plan, Paint paint);
/// The text's last sentences: whether it fits, and what is proved.
std::string plan_verdict(const Trace& trace, const Plan& plan);

/// What a comparison's plan leaves to gain.
struct PlanGain {
    Bytes height;
    bool is_optimal = false;
    /// The first in rank, if it serves every request safely.
    const Row* best = nullptr;
    /// The footprint of the plan's row, which counts whole pages as the others do.
    Bytes footprint;

    /// Empty if no row is a plan.
    static std::optional<PlanGain> of(std::span<const Row> rows);
};

/// A line; nothing without a plan.
std::string plan_gain_text(std::span<const Row> rows);
/// Null without a plan.
Json plan_gain_json(std::span<const Row> rows);

} // namespace allocsim
