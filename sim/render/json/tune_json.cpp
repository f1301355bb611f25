#include "sim/render/tune.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/studies/fit/fit.hpp"

namespace allocsim {
namespace {

Json env_json(const StrategyChoice& strategy, const TraceHeader& header, const Tuning& tuning) {
    return strategy.advice() != nullptr ? Json(setting_line(strategy, header, tuning.allotment())) : Json();
}

void add_reports(Json& json, const PreparedTrace& prepared, const TunedCase& tuned) {
    json["baseline"] = report_json(prepared, tuned.baseline);
    json["best"] = report_json(prepared, tuned.best);
}

Json time_json(const TuneResult& result, const Expense& expense, Nanos once) {
    const std::size_t steps = result.steps();
    const Nanos repeated = saturating_sub(expense.time, once);
    return {{"time_ns", expense.time},
            {"once_ns", once},
            {"repeated_ns", repeated},
            {"per_step_ns", steps > 0 ? Json(raw(repeated) / steps) : Json()}};
}

} // namespace

std::string tune_json(const TuneResult& result) {
    const auto& [experiments, cases, tuning] = result;
    const StrategyChoice& winner = tuning.cases.front().best.strategy;
    const TraceHeader& header = cases.front().trace().header;

    Json json = versioned_object();
    json["aim"] = kAimNames.at(raw(tuning.aim));
    json["serves"] = tuning.best_needs && tuning.best_serves();
    json["improves"] = tuning.improves;
    json["narrow"] = tuning.is_narrow;
    json["may_be_too_low"] =
        std::ranges::any_of(experiments, [](const auto& one) { return one.prepared.may_be_too_low(); });
    json["at_least"] = unknowable(experiments) != nullptr ||
                       !why_at_least(experiments, tuning.best_needs.value_or(Bytes{kMaxUint64})).empty();
    json["baseline_needs"] = or_null(tuning.baseline_needs);
    json["best_needs"] = or_null(tuning.best_needs);
    json["saves"] = {{"need", tuning.need_saved}, {"footprint", tuning.footprint_saved}};
    json["env"] = env_json(winner, header, tuning);
    json["alloc_conf"] = winner.advice() != nullptr && winner.advice()->items_in != nullptr
                             ? Json(setting_value(winner, header))
                             : Json();
    json["varied"] = tuning.varied;
    json["tried"] = tuning.front.tried;
    json["dropped"] = tuning.front.dropped;
    json["exhaustive"] = tuning.is_exhaustive;
    json["baseline_time"] = time_json(result, tuning.baseline.expense, tuning.baseline.once);
    json["front"] = list_of(tuning.front.settings, [&](const Tradeoff& one) {
        Json entry{{"strategy", one.strategies.front().spelled_out()}, {"peak_footprint", one.expense.footprint}};
        entry.update(time_json(result, one.expense, one.once));
        entry["env"] = env_json(one.strategies.front(), header, result.tuning);
        return entry;
    });
    add_reports(json, *cases.front().prepared, tuning.cases.front());
    json["others"] = Json::array();
    for (std::size_t index = 1; index < cases.size(); ++index) {
        add_reports(json["others"].emplace_back(Json{{"name", cases[index].name}}), *cases[index].prepared,
                    tuning.cases[index]);
    }
    json["devices"] = list_of(experiments.devices, text_or_null);
    json["unreadable"] = unreadable_json(experiments.unreadable);
    return dump(json);
}

} // namespace allocsim
