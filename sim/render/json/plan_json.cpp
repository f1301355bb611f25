#include "sim/render/json/json_parts.hpp"
#include "sim/render/plan.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {
namespace {

constexpr std::array<std::string_view, 3> kAnswerNames{"fits", "cannot-fit", "not-found"};
constexpr std::array<std::string_view, 3> kClashNames{"misaligned", "beyond-addresses", "overlap"};

Json clash_json(const Trace& trace, const Plan& plan) {
    const std::optional<planning::Clash>& clash = plan.solution.clash;
    if (!clash) {
        return {};
    }
    Json json;
    json["kind"] = kClashNames.at(raw(clash->kind));
    json["id"] = id_json(trace, plan.first_blocks[clash->buffer]);
    json["other"] =
        clash->kind == planning::Clash::Kind::Overlap ? id_json(trace, plan.first_blocks[clash->other]) : Json();
    return json;
}

} // namespace

std::string plan_json(const PreparedTrace& prepared, const Plan& plan) {
    const planning::Solution& solution = plan.solution;
    Json json;
    json["schema"] = kSchema;
    json["trace"] = trace_json(prepared);
    json["status"] = kAnswerNames.at(raw(solution.answer));
    json["capacity"] = size_or_null(plan.capacity);
    json["height"] = size_or_null(solution.height);
    json["max_load"] = raw(solution.max_load);
    json["lower_bound"] = raw(solution.bound);
    json["optimal"] = plan.fits() && solution.is_optimal();
    json["buffers"] = plan.first_blocks.size();
    json["fixed"] = plan.fixed_buffers;
    json["clash"] = clash_json(prepared.trace(), plan);
    json["effort"] = (solution.effort_spent + kStepsInEffort - 1) / kStepsInEffort;
    return dump(json);
}

} // namespace allocsim
