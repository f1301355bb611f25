#pragma once

#include "sim/studies/compare/compare.hpp"

namespace allocsim {

/// A row that has yet to run.
struct Candidate {
    StrategyChoice strategy;
    Role role = Role::Other;
    /// Shown beside the strategies that the user named, but not one of the results.
    bool is_reference = false;
    std::optional<PlanFigures> plan{};
};

/// The named strategies, or else all. `recorded` is the strategy of a recording that can be replayed exactly.
std::vector<Candidate> choose_candidates(const std::vector<StrategyChoice>& named,
                                         const std::optional<StrategyChoice>& recorded, bool has_driver_pool);

/// Makes a plan, which then runs like any strategy. Warns instead if none fits.
std::optional<Candidate> plan_candidate(Experiment& experiment, std::size_t jobs, const Listener& listener);

} // namespace allocsim
