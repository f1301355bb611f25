#include "sim/studies/plan/solver/part_solver.hpp"

#include "sim/studies/plan/solver/first_fit.hpp"
#include "sim/studies/plan/solver/stacking.hpp"
#include "sim/studies/plan/solver/time_order.hpp"

namespace allocsim::planning {
namespace {

/// The same on every machine, since the result depends on it. It is also the most threads that are of use.
constexpr std::size_t kLanes = 16;
/// One lane in so many reorders, while the others search.
constexpr std::size_t kLanesForEachReordering = 4;
constexpr Work kLeastQuota = 1'000'000;
constexpr std::uint64_t kRoundsOfGrowingQuota = 16;
/// A search takes some 50 bytes for each cell. This limits one part, and all threads together.
constexpr std::uint64_t kMostCells = 20'000'000;
constexpr std::size_t kMostItemsToPermute = 7;
/// Below this, starting a thread takes longer than first fit.
constexpr std::size_t kLeastItemsForThreads = 500;
/// Several times what is usual. It keeps the start linear, whatever the spans are.
constexpr Work kMostWorkToStackItem = 2000;

} // namespace

PartSolver::PartSolver(const Part& part, const Techniques& techniques)
    : part_(part), techniques_(techniques), standing_{.layout = {}, .bound = part.bound, .search_bound = part.bound} {
    for (const Item& item : part.items) {
        cells_ += item.span.length();
    }
}

void PartSolver::start() {
    if (const std::optional<Layout> layout = fit_in_time_order(part_)) {
        standing_.offer(part_, *layout);
    }
}

void PartSolver::stack(const Budget& budget) {
    const Allowance allowance(kMostWorkToStackItem * part_.items.size(), [&] { return budget.is_out_of_time(); });
    if (const std::optional<Layout> layout = stack_up(part_, greedy_order(part_, kLongestFirst), allowance).layout) {
        standing_.offer(part_, *layout);
    }
}

/// Until one reaches the goal. The first shows how many of the others the budget allows.
void PartSolver::try_greedy_orders(Grains goal, Budget& budget) {
    std::vector<Order> orders(kGreedyOrders);
    std::vector<Fitting> fittings(kGreedyOrders);
    const auto attempt = [&](std::size_t number, const ShouldStop& should_stop) {
        if (should_stop()) {
            return false;
        }
        orders[number] = greedy_order(part_, number);
        fittings[number] = first_fit(part_, orders[number], {budget.left(), should_stop});
        const std::optional<Layout>& layout = fittings[number].layout;
        return layout && part_.height_of(*layout) <= goal;
    };
    bool is_done = false;
    std::size_t count =
        budget.race(1, 1, [&](std::size_t, const ShouldStop& stop) { return is_done = attempt(0, stop); });
    fit_work_ = fittings.front().work + 1;
    if (!is_done) {
        count += budget.race(std::clamp<std::size_t>(budget.left() / fit_work_, 1, kGreedyOrders) - 1,
                             part_.items.size() < kLeastItemsForThreads ? 1 : kLanes,
                             [&](std::size_t number, const ShouldStop& stop) { return attempt(number + 1, stop); });
    }
    for (std::size_t number = 0; number < count; ++number) {
        budget.spend(fittings[number].work);
        if (const std::optional<Layout>& layout = fittings[number].layout) {
            standing_.offer(part_, *layout, orders[number]);
        }
    }
}

bool PartSolver::improve(Grains goal, bool wants_any_gain, Budget& budget) {
    if (fit_work_ == 0) {
        try_greedy_orders(goal, budget);
        return true;
    }
    const Assignment assignment{goal, wants_any_gain};
    const bool suits_search = !standing_.layout.empty() && standing_.height <= kMostSearchedHeight;
    if (techniques_.search && (part_.has_gaps || !suits_search) && part_.items.size() <= kMostItemsToPermute) {
        try_every_order(budget);
        return !standing_.layout.empty();
    }
    const bool searches =
        techniques_.search && suits_search && cells_ <= kMostCells && assignment.has_use_for_search(standing_);
    if (!searches && (!techniques_.reordering || budget.left() < fit_work_)) {
        return false;
    }
    // Dear runs are too few to share a round with reordering, so the two take turns.
    if (searches && techniques_.reordering && run_work() > kDearRun && 2 * reordering_work_ <= search_work_) {
        run_lanes(assignment, false, kLanes / kLanesForEachReordering, budget);
    } else {
        run_lanes(assignment, searches, kLanes, budget);
    }
    if (assignment.is_settled_by(standing_)) {
        index_.reset();
        lanes_.clear();
    }
    return true;
}

/// In the order of the best layout's offsets, first fit does as well.
void PartSolver::try_every_order(Budget& budget) {
    Order order = greedy_order(part_, 0);
    std::ranges::sort(order);
    for (bool has_next = true; has_next && !standing_.reaches(standing_.bound);
         has_next = std::ranges::next_permutation(order).found) {
        const Fitting fitting = first_fit(part_, order, {});
        budget.spend(fitting.work);
        if (fitting.layout) {
            standing_.offer(part_, *fitting.layout);
        }
    }
    standing_.bound = standing_.height;
    standing_.is_impossible = standing_.layout.empty();
}

void PartSolver::run_lanes(Assignment assignment, bool searches, std::size_t most_lanes, Budget& budget) {
    if (searches && !index_) {
        index_ = std::make_unique<SectionIndex>(part_);
        budget.spend(cells_);
    }
    while (lanes_.size() < kLanes) {
        lanes_.emplace_back(part_, techniques_, lanes_.size());
    }
    const bool is_dear = searches && run_work() > kDearRun;
    const Work step = searches ? run_work() : 4 * fit_work_;
    const Work quota = std::max(step, kLeastQuota * std::min(++rounds_, kRoundsOfGrowingQuota));
    // Half is kept back, so that later rounds can build on this one.
    const std::size_t count = std::clamp<std::size_t>(budget.left() / (2 * quota), 1, most_lanes);
    assignment.limit = std::max(budget.left() / count / (is_dear ? 2 : 1), kLeastQuota / kLanes);
    assignment.quota = std::min(quota, assignment.limit);

    // On a small, plain part the search soon does better than reordering can.
    const bool shares_round =
        techniques_.reordering && !is_dear && (rounds_ == 1 || part_.has_gaps || part_.has_constraints);
    std::vector<Standing> standings(count, standing_);
    std::vector<Work> works(count);
    const auto attempt = [&](std::size_t number, const ShouldStop& should_stop) {
        Lane& lane = lanes_[number];
        if (searches && (!shares_round || number % kLanesForEachReordering != 1)) {
            works[number] = lane.search(*index_, run_work(), assignment, standings[number], should_stop);
        } else {
            works[number] = lane.reorder(assignment, standings[number], should_stop);
        }
        return assignment.is_settled_by(standings[number]);
    };
    const std::size_t counted = budget.race(count, searches ? kMostCells / cells_ : kLanes, attempt);
    for (std::size_t number = 0; number < counted; ++number) {
        standing_.merge(std::move(standings[number]));
        budget.spend(works[number] + 1);
        (searches ? search_work_ : reordering_work_) += works[number];
    }
}

} // namespace allocsim::planning
