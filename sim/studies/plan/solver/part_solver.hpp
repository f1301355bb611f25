#pragma once

#include "sim/studies/plan/solver/budget.hpp"
#include "sim/studies/plan/solver/lane.hpp"

#include <memory>

namespace allocsim::planning {

/// Lowers one part, a round at a time. Heights count from the part's base.
class PartSolver {
public:
    PartSolver(const Part& part, const Techniques& techniques);

    [[nodiscard]] const Standing& standing() const { return standing_; }

    /// Makes a first layout, whatever the budget.
    void start();
    /// Makes a second, which is mostly lower. It costs no effort, but minds the time.
    void stack(const Budget& budget);
    /// One round. False if there is nothing left to try.
    bool improve(Grains goal, bool wants_any_gain, Budget& budget);

private:
    void try_greedy_orders(Grains goal, Budget& budget);
    void try_every_order(Budget& budget);
    void run_lanes(Assignment assignment, bool searches, std::size_t most_lanes, Budget& budget);
    /// Enough for a descent or two, with some dead ends.
    [[nodiscard]] Work run_work() const { return 100 * cells_ + 500 * part_.items.size(); }

    const Part& part_;
    const Techniques& techniques_;
    Standing standing_;
    /// The sum of the items' lengths, which the search's memory and the time of one descent grow with.
    std::uint64_t cells_ = 0;
    /// Of one first fit; 0 until that has been tried.
    Work fit_work_ = 0;
    std::uint64_t rounds_ = 0;
    Work search_work_ = 0;
    Work reordering_work_ = 0;
    std::unique_ptr<SectionIndex> index_;
    std::vector<Lane> lanes_;
};

} // namespace allocsim::planning
