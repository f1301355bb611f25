#include "sim/plan/solver/lane.hpp"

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

bool Standing::offer(const Part& part, const Layout& other) {
    const Grains other_height = part.height_of(other);
    if (reaches(other_height)) {
        return false;
    }
    layout = other;
    height = other_height;
    return true;
}

void Standing::merge(Standing other) {
    if (!other.layout.empty() && !reaches(other.height)) {
        layout = std::move(other.layout);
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
        const SearchTask task{next_target(assignment, standing), random_.next(),
                              std::min(length, assignment.limit - work)};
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
/// a proof lies.
Grains Lane::next_target(const Assignment& assignment, const Standing& standing) {
    if (!assignment.wants_any_gain) {
        return assignment.goal;
    }
    const Grains lowest = std::max(assignment.goal, standing.search_bound);
    const Grains range = standing.height - 1 - lowest;
    const std::array<Grains, 6> steps{0, 0, range / 4, range / 2, range - range / 4, range};
    return lowest + steps.at(random_.below(steps.size()));
}

Work Lane::reorder(const Assignment& assignment, Standing& standing, const ShouldStop& should_stop) {
    Work work = 0;
    while (work < assignment.quota && !assignment.is_settled_by(standing) && !should_stop()) {
        order_ = next_order(assignment, standing);
        Fitting fitting = first_fit(part_, order_, should_stop);
        work += fitting.work + kWorkToOrderItem * order_.size();
        layout_ = std::move(fitting.layout).value_or(Layout{});
        const bool is_gain = !layout_.empty() && standing.offer(part_, layout_);
        fruitless_orders_ = is_gain ? 0 : fruitless_orders_ + 1;
    }
    return work;
}

Order Lane::next_order(const Assignment& assignment, const Standing& standing) {
    if (layout_.empty() || fruitless_orders_ >= kOrdersInAttempt) {
        fruitless_orders_ = 0;
        if (!standing.layout.empty() && (order_.empty() || random_.below(2) == 0)) {
            return order_from_above(part_, standing.layout);
        }
        return random_.below(2) == 0 ? greedy_order(part_, random_.below(kGreedyOrders)) : noisy_order(part_, random_);
    }
    if (random_.below(4) == 0) {
        return order_from_above(part_, layout_);
    }
    const Grains lowest = std::max(assignment.goal, standing.bound);
    const Grains target = lowest + random_.below(standing.height - lowest);
    return promote_the_high(part_, std::move(order_), layout_, target, random_);
}

} // namespace allocsim::planning
