#include "sim/cli/options/plan_entry.hpp"

#include "sim/cli/process/console.hpp"
#include "sim/studies/plan/plan.hpp"
#include "sim/studies/plan/plan_strategy.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {
namespace {

/// The other rows are not bound by given offsets either.
Plan plan_for_comparison(const Experiment& experiment, std::optional<Bytes> capacity) {
    ProgressBar bar("planning");
    return make_plan(experiment.trace(), GivenOffsets::Ignored,
                     {.capacity = capacity,
                      .effort = kEffortToMinimise * kStepsInEffort,
                      .jobs = experiment.jobs,
                      .progress = bar.callback()});
}

} // namespace

void PlanEntry::enter(Experiment& experiment, std::vector<Candidate>& candidates) const {
    if (!is_wanted_) {
        return;
    }
    const Bytes room = round_down(experiment.options.device.capacity, experiment.options.device.page_size);
    Plan plan = plan_for_comparison(experiment, std::nullopt);
    if (plan.solution.height > room && plan.solution.bound <= room) {
        plan = plan_for_comparison(experiment, room);
    }
    const std::optional<Bytes> height = plan.solution.height;
    if (!height || *height > room) {
        experiment.warn(plan.solution.bound > room
                            ? "the plan is left out: it needs at least " + format_size(plan.solution.bound) +
                                  ", which is more than the capacity"
                            : "the plan is left out: none was found within the capacity; allocsim plan can try harder");
        return;
    }
    candidates.push_back({.strategy = plan_strategy(std::move(plan.offsets), *height),
                          .plan = PlanFigures{*height, plan.solution.is_optimal()}});
}

} // namespace allocsim
