#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/tune.hpp"

namespace allocsim {
namespace {

Json env_json(const StrategyChoice& strategy) {
    return strategy.info().advice != nullptr ? Json(setting_line(strategy)) : Json();
}

void add_reports(Json& json, const PreparedTrace& prepared, const TunedCase& tuned) {
    json["baseline"] = report_json(prepared, tuned.baseline);
    json["best"] = report_json(prepared, tuned.best);
}

} // namespace

std::string tune_json(const TuneResult& result) {
    const auto& [experiments, cases, tuning] = result;
    const StrategyChoice& winner = tuning.cases.front().best.strategy;
    Json json = versioned_object();
    json["aim"] = kAimNames.at(raw(tuning.aim));
    json["serves"] = !tuning.front.empty();
    json["improves"] = tuning.improves();
    json["narrow"] = tuning.is_narrow;
    json["may_be_too_low"] =
        std::ranges::any_of(cases, [](const TuningCase& one) { return !one.prepared->what_if_caveat().empty(); });
    json["env"] = env_json(winner);
    json["alloc_conf"] = winner.info().advice != nullptr ? Json(winner.info().advice->value_for(winner)) : Json();
    json["varied"] = tuning.varied;
    json["tried"] = tuning.tried;
    json["dropped"] = tuning.dropped;
    json["exhaustive"] = tuning.is_exhaustive;
    json["front"] = list_of(tuning.front, [](const Tradeoff& one) -> Json {
        return {{"strategy", one.strategy.spelled_out()},
                {"peak_footprint", one.expense.footprint},
                {"time_ns", one.expense.time},
                {"env", env_json(one.strategy)}};
    });
    add_reports(json, *cases.front().prepared, tuning.cases.front());
    json["others"] = Json::array();
    for (std::size_t index = 1; index < cases.size(); ++index) {
        add_reports(json["others"].emplace_back(), *cases[index].prepared, tuning.cases[index]);
    }
    return dump(json);
}

} // namespace allocsim
