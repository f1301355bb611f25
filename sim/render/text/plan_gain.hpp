#pragma once

#include "sim/render/json/json_parts.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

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
