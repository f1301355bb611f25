#pragma once

#include "sim/studies/plan/solver/orders.hpp"
#include "sim/studies/plan/solver/search.hpp"

namespace allocsim::planning {

/// A run of the search that takes more is one of few that a budget allows.
inline constexpr Work kDearRun = 10'000'000;

/// What is known of a part. Heights count from its base.
struct Standing {
    /// Empty until one is found.
    Layout layout;
    /// In which first fit made the layout; empty if the search did.
    Order order{};
    Grains height = kMaxUint64;
    /// No layout is lower.
    Grains bound = 0;
    /// The search finds nothing lower. Where items have gaps, that proves nothing.
    Grains search_bound = 0;
    /// There is no layout within 64 bits.
    bool is_impossible = false;

    /// Keeps the layout if it is lower, and says so.
    bool offer(const Part& part, const Layout& other, const Order& made_in = {});
    void merge(Standing other);
    [[nodiscard]] bool reaches(Grains goal) const { return !layout.empty() && height <= goal; }
};

/// What a lane is to do in one round.
struct Assignment {
    /// Nothing is gained below this height.
    Grains goal = 0;
    /// Otherwise only the goal counts.
    bool wants_any_gain = true;
    /// It begins nothing new after this much work.
    Work quota = 0;
    /// And it breaks a search off after this much.
    Work limit = 0;

    [[nodiscard]] bool is_settled_by(const Standing& standing) const {
        return standing.reaches(std::max(goal, standing.bound)) || (!wants_any_gain && standing.bound > goal);
    }
    [[nodiscard]] bool has_use_for_search(const Standing& standing) const {
        return standing.search_bound <= (wants_any_gain ? standing.height - 1 : goal);
    }
};

/// One line of attack on a part, with its own chance and its own memory. Lanes meet only between rounds, so what one
/// does depends on no other's speed.
class Lane {
public:
    Lane(const Part& part, const Techniques& techniques, std::size_t number);

    /// Runs of the search, ever longer. `run_work` is enough for the shortest.
    Work search(const SectionIndex& index, Work run_work, const Assignment& assignment, Standing& standing,
                const ShouldStop& should_stop);
    /// First fit, again and again, each order drawn from how the last one went.
    Work reorder(const Assignment& assignment, Standing& standing, const ShouldStop& should_stop);

private:
    void aim(SearchTask& task, bool is_dear, const Assignment& assignment, const Standing& standing);
    Order next_order(const Assignment& assignment, const Standing& standing);

    const Part& part_;
    const Techniques& techniques_;
    Random random_;
    /// Some lanes restart less often than others.
    Work patience_;
    std::uint64_t runs_ = 0;
    Weights weights_;
    /// The last order, and its layout.
    Order order_;
    Layout layout_;
    std::uint64_t fruitless_orders_ = 0;
};

} // namespace allocsim::planning
