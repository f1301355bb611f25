#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/alloc_conf.hpp"
#include "sim/render/text/search_report.hpp"
#include "strategies/models/caching/advice.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {
namespace {

Json misfit_json(const Misfit& misfit) {
    const bool has_request = misfit.cause != kCannotStartCause;
    Json json;
    json["capacity"] = raw(misfit.capacity);
    json["cause"] = misfit.cause;
    json["event"] = has_request ? Json(misfit.event) : Json();
    json["size"] = has_request ? Json(raw(misfit.size)) : Json();
    return json;
}

Json one_fit_json(const PreparedTrace& prepared, const Fit& fit) {
    Json json;
    json["strategy"] = fit.strategy.spelled_out();
    json["capacity"] = size_or_null(fit.capacity);
    json["exhaustive"] = fit.is_exhaustive;
    json["failure"] = fit.below ? misfit_json(*fit.below) : Json();
    json["larger_failure"] = size_or_null(fit.larger_failure);
    json["runs"] = fit.runs;
    json["report"] = fit.report ? report_json(prepared, *fit.report) : Json();
    return json;
}

Json env_json(const StrategyChoice& strategy) {
    return caching::is_caching(strategy) ? Json(alloc_conf_line(strategy)) : Json();
}

void add_reports(Json& json, const PreparedTrace& prepared, const TunedCase& tuned) {
    json["baseline"] = report_json(prepared, tuned.baseline);
    json["best"] = report_json(prepared, tuned.best);
}

} // namespace

std::string fit_json(const PreparedTrace& prepared, const FitOptions& search, std::span<const Fit> fits) {
    std::optional<Bytes> smallest;
    Json results = Json::array();
    for (const Fit& fit : fits) {
        if (fit.capacity && !fit.has_finding()) {
            smallest = std::min(smallest.value_or(*fit.capacity), *fit.capacity);
        }
        results.push_back(one_fit_json(prepared, fit));
    }
    Json json;
    json["schema"] = kSchema;
    json["capacity"] = size_or_null(smallest);
    json["step"] = raw(search.step);
    json["ceiling"] = raw(search.ceiling);
    json["lower_bound"] = raw(prepared.summary.peak_requested);
    json["baseline_bytes"] = raw(prepared.loaded.trace.header.baseline);
    json["may_be_too_low"] = !prepared.what_if_caveat().empty();
    json["results"] = std::move(results);
    return dump(json);
}

std::string tune_json(std::span<const TuningCase> cases, const Tuning& tuning) {
    const StrategyChoice& winner = tuning.cases.front().best.strategy;
    Json json;
    json["schema"] = kSchema;
    json["aim"] = kAimNames.at(raw(tuning.aim));
    json["serves"] = !tuning.front.empty();
    json["improves"] = tuning.improves();
    json["narrow"] = tuning.is_narrow;
    json["may_be_too_low"] =
        std::ranges::any_of(cases, [](const TuningCase& one) { return !one.prepared->what_if_caveat().empty(); });
    json["env"] = env_json(winner);
    json["alloc_conf"] = caching::is_caching(winner) ? Json(caching::alloc_conf(winner)) : Json();
    json["varied"] = tuning.varied;
    json["tried"] = tuning.tried;
    json["dropped"] = tuning.dropped;
    json["exhaustive"] = tuning.is_exhaustive;
    json["front"] = Json::array();
    for (const Tradeoff& tradeoff : tuning.front) {
        Json& entry = json["front"].emplace_back();
        entry["strategy"] = tradeoff.strategy.spelled_out();
        entry["peak_footprint"] = raw(tradeoff.expense.footprint);
        entry["time_ns"] = raw(tradeoff.expense.time);
        entry["env"] = env_json(tradeoff.strategy);
    }
    add_reports(json, *cases.front().prepared, tuning.cases.front());
    json["others"] = Json::array();
    for (std::size_t index = 1; index < cases.size(); ++index) {
        add_reports(json["others"].emplace_back(), *cases[index].prepared, tuning.cases[index]);
    }
    return dump(json);
}

} // namespace allocsim
