#include "sim/render/json/json_parts.hpp"
#include "sim/render/plan.hpp"

namespace allocsim {
namespace {

constexpr std::array<std::string_view, 3> kAnswerNames{"fits", "cannot-fit", "not-found"};
constexpr std::array<std::string_view, 3> kClashNames{"misaligned", "beyond-addresses", "overlap"};

Json clash_json(const Trace& trace, const Plan& plan) {
    const std::optional<planning::Clash>& clash = plan.solution.clash;
    if (!clash) {
        return {};
    }
    return {{"kind", kClashNames.at(raw(clash->kind))},
            {"id", id_json(trace, plan.first_blocks[clash->buffer])},
            {"other",
             clash->kind == planning::Clash::Kind::Overlap ? id_json(trace, plan.first_blocks[clash->other]) : Json()}};
}

} // namespace

std::string plan_json(const PreparedTrace& prepared, const Plan& plan) {
    const planning::Solution& solution = plan.solution;
    return dump({{"schema", kSchema},
                 {"trace", trace_json(prepared)},
                 {"status", kAnswerNames.at(raw(solution.answer))},
                 {"capacity", or_null(plan.capacity)},
                 {"height", or_null(solution.height)},
                 {"max_load", solution.max_load},
                 {"compiled_height", or_null(plan.compiled_height)},
                 {"lower_bound", solution.bound},
                 {"optimal", plan.fits() && solution.is_optimal()},
                 {"buffers", plan.first_blocks.size()},
                 {"fixed", plan.fixed_buffers},
                 {"clash", clash_json(prepared.trace(), plan)},
                 {"effort", (solution.effort_spent + kStepsInEffort - 1) / kStepsInEffort}});
}

} // namespace allocsim
