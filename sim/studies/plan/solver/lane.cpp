#include "sim/studies/plan/solver/lane.hpp"

#include "sim/studies/plan/solver/first_fit.hpp"

namespace allocsim::planning {
namespace {

/// 1, 1, 2, 1, 1, 2, 4, ...: within a small factor of the best lengths for restarts, whatever the problem.
std::uint64_t luby(std::uint64_t position) {
    while (!std::has_single_bit(position + 1)) {
        position -= std::bit_floor(position) - 1;
    }
    return (position + 1) / 2;
}

constexpr std::uint64_t kOrdersInAttempt = 12;
constexpr Work kWorkToOrderItem = 60;

} // namespace

bool Standing::offer(const Part& part, const Layout& other, const Order& made_in) {
    const Grains other_height = part.height_of(other);
    if (reaches(other_height)) {
        return false;
    }
    layout = other;
    order = made_in;
    height = other_height;
    return true;
}

void Standing::merge(Standing other) {
    if (!other.layout.empty() && !reaches(other.height)) {
        layout = std::move(other.layout);
        order = std::move(other.order);
        height = other.height;
    }
    bound = std::max(bound, other.bound);
    search_bound = std::max(search_bound, other.search_bound);
}

Lane::Lane(const Part& part, const Techniques& techniques, std::size_t number)
    : part_(part), techniques_(techniques), random_(Random(number).next()), patience_(number % 8 == 6 ? 8 : 1) {}

Work Lane::search(const SectionIndex& index, Work run_work, const Assignment& assignment, Standing& standing,
                  const ShouldStop& should_stop) {
    weights_.resize(part_.sections());
    Work work = 0;
    while (work < assignment.quota && !assignment.is_settled_by(standing) && assignment.has_use_for_search(standing) &&
           !should_stop()) {
        const Work length = techniques_.restarts ? run_work * patience_ * luby(++runs_) : kMaxUint64;
        SearchTask task{.seed = random_.next()};
        aim(task, run_work > kDearRun, assignment, standing);
        task.most_work = std::min(task.ceiling > 0 ? saturate(2 * Uint128{length}) : length, assignment.limit - work);
        const SearchResult result = planning::search(part_, index, task, techniques_, weights_, should_stop);
        work += result.work;
        if (result.layout) {
            standing.offer(part_, *result.layout);
        } else if (result.is_exhausted) {
            standing.search_bound = task.capacity + 1;
            standing.bound = part_.has_gaps ? standing.bound : standing.search_bound;
        }
        for (std::uint32_t& weight : weights_) {
            weight = weight / 4 * 3;
        }
    }
    return work;
}

/// The lowest height is often the easiest to reach, since it leaves the fewest options. Just below the best is where
/// a proof lies. A dear run should not end with nothing, so it starts low and yields as it must.
void Lane::aim(SearchTask& task, bool is_dear, const Assignment& assignment, const Standing& standing) {
    task.capacity = assignment.goal;
    if (!assignment.wants_any_gain) {
        return;
    }
    const Grains lowest = std::max(assignment.goal, standing.search_bound);
    const Grains range = standing.height - 1 - lowest;
    if (random_.below(8) < (is_dear ? 7U : 2U)) {
        task.capacity = lowest;
        task.ceiling = lowest + range;
        return;
    }
    const std::array<Grains, 6> steps{0, 0, range / 4, range / 2, range - range / 4, range};
    task.capacity = lowest + steps.at(random_.below(steps.size()));
}

Work Lane::reorder(const Assignment& assignment, Standing& standing, const ShouldStop& should_stop) {
    Work work = 0;
    while (work < assignment.quota && !assignment.is_settled_by(standing) && !should_stop()) {
        order_ = next_order(assignment, standing);
        Fitting fitting = first_fit(part_, order_, {assignment.limit, should_stop});
        work += fitting.work + kWorkToOrderItem * order_.size();
        layout_ = std::move(fitting.layout).value_or(Layout{});
        const bool is_gain = !layout_.empty() && standing.offer(part_, layout_, order_);
        fruitless_orders_ = is_gain ? 0 : fruitless_orders_ + 1;
    }
    return work;
}

/// An attempt starts from the best layout or from a fresh order, and ends after some orders without gain.
Order Lane::next_order(const Assignment& assignment, const Standing& standing) {
    if (layout_.empty() || fruitless_orders_ >= kOrdersInAttempt) {
        fruitless_orders_ = 0;
        if (standing.layout.empty() || (!order_.empty() && random_.below(2) == 0)) {
            return random_.below(2) == 0 ? greedy_order(part_, random_.below(kGreedyOrders))
                                         : noisy_order(part_, random_);
        }
        if (standing.order.empty()) {
            return order_from_above(part_, standing.layout);
        }
        order_ = standing.order;
        layout_ = standing.layout;
    }
    if (fruitless_orders_ > 1 && random_.below(4) == 0) {
        return order_from_above(part_, layout_);
    }
    const Grains lowest = std::max(assignment.goal, standing.bound);
    const Grains target = lowest + (random_.below(2) == 0 ? 0 : random_.below(standing.height - lowest));
    return promote_the_high(part_, std::move(order_), layout_, target, random_);
}

} // namespace allocsim::planning
