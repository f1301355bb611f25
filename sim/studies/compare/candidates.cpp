#include "sim/studies/compare/candidates.hpp"

#include "sim/studies/plan/plan.hpp"
#include "sim/studies/plan/plan_strategy.hpp"
#include "traces/base/quantities.hpp"

#include <algorithm>

namespace allocsim {
namespace {

void add_usual_alternatives(std::vector<Candidate>& candidates, const StrategyChoice& recorded) {
    const StrategyInfo& info = recorded.info();
    for (const std::string_view alternative : info.usual_alternatives) {
        StrategyChoice choice = StrategyChoice(info, info.name).with(alternative);
        for (const std::string_view item : spec_items(recorded.as_written())) {
            if (std::ranges::count(info.inherited_keys, spec_key(item)) +
                    std::ranges::count(info.release_keys, spec_key(item)) >
                0) {
                choice = choice.with(item);
            }
        }
        const auto is_idle = [&](const std::string& warning) {
            return !alternative.empty() && warning.starts_with(spec_key(alternative));
        };
        if (choice.spelled_out() != recorded.spelled_out() &&
            std::ranges::none_of(choice.warnings(kUnknownCapacity), is_idle)) {
            candidates.push_back({choice, Role::Alternative});
        }
    }
}

} // namespace

std::vector<Candidate> choose_candidates(const std::vector<StrategyChoice>& named,
                                         const std::optional<StrategyChoice>& recorded, bool has_driver_pool) {
    std::vector<Candidate> candidates;
    const auto is_recorded = [&](const StrategyInfo& info) { return recorded && info.name == recorded->info().name; };
    if (recorded) {
        candidates = {{*recorded, Role::Recording, !named.empty()}, {*recorded, Role::Cold, !named.empty()}};
    }
    for (const StrategyChoice& choice : named) {
        candidates.push_back({choice, is_recorded(choice.info()) ? Role::Alternative : Role::Other});
    }
    if (!named.empty()) {
        return candidates;
    }
    if (recorded) {
        add_usual_alternatives(candidates, *recorded);
    }
    for (const StrategyInfo& info : all_strategies()) {
        if (!is_recorded(info) && (has_driver_pool || !info.needs_gpu)) {
            candidates.push_back({StrategyChoice(info, info.name)});
        }
    }
    return candidates;
}

std::optional<Candidate> plan_candidate(Experiment& experiment, std::size_t jobs, const Listener& listener) {
    // The other rows are not bound by given offsets either.
    const auto plan_within = [&](std::optional<Bytes> capacity) {
        return make_plan(experiment.trace(), GivenOffsets::Ignored,
                         {.capacity = capacity,
                          .effort = kEffortToMinimise * kStepsInEffort,
                          .jobs = jobs,
                          .progress = listener.begin("planning")});
    };
    const Bytes room = round_down(experiment.options.device.capacity, experiment.options.device.page_size);
    Plan plan = plan_within(std::nullopt);
    if (plan.solution.height > room && plan.solution.bound <= room) {
        plan = plan_within(room);
    }
    const std::optional<Bytes> height = plan.solution.height;
    if (!height || *height > room) {
        experiment.warn(
            {plan.solution.bound > room
                 ? "the plan is left out: it needs at least " + format_size(plan.solution.bound) +
                       ", which is more than the capacity"
                 : "the plan is left out: none was found within the capacity; allocsim plan can try harder"});
        return std::nullopt;
    }
    return Candidate{.strategy = plan_strategy(std::move(plan.offsets), *height),
                     .plan = PlanFigures{*height, plan.solution.is_optimal()}};
}

} // namespace allocsim
