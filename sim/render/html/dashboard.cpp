#include "sim/render/html/dashboard.hpp"

#include "sim/render/html/assets.hpp"
#include "sim/render/html/document.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>

namespace allocsim {
namespace {

using regress::Metric;

std::vector<std::uint64_t> regressions_by_sweep(const ResultHistory& history, std::span<const Trend> trends) {
    std::vector<std::uint64_t> counts(history.sweeps.size());
    for (const Trend& trend : trends) {
        for (const Trend::Point& point : trend.points) {
            counts[point.sweep] += regress::is_regression(point.judgement.standing) ? 1U : 0U;
        }
    }
    return counts;
}

Json figures_json(const regress::ResultRow* row) {
    if (row == nullptr || !row->has_run()) {
        return {};
    }
    return {{"peak_footprint", row->value(Metric::PeakFootprint)},
            {"lower_bound", row->value(Metric::LowerBound)},
            {"efficiency", row->efficiency()},
            {"failed_requests", row->failed_requests()},
            {"violation_count", row->value(Metric::ViolationCount)},
            {"stalls", row->value(Metric::Stalls)},
            {"driver_time_ns", row->value(Metric::DriverTime)}};
}

Json point_json(const ResultHistory& history, const Trend::Point& point) {
    const regress::Judgement& judgement = point.judgement;
    Json json;
    json["sweep"] = point.sweep;
    json["status"] = regress::kStandingNames.at(raw(judgement.standing));
    json["regression"] = regress::is_regression(judgement.standing);
    json["reasons"] = point.sweep > 0 ? Json(judgement.reasons()) : Json::array();
    if (point.last_ran) {
        const auto& [file, results] = history.sweeps[*point.last_ran];
        json["reasons"].push_back("that is against " + printable(results.label.empty() ? file : results.label) +
                                  ", where it last ran");
    }
    json["error"] = judgement.after != nullptr ? text_or_null(judgement.after->error) : Json();
    json["figures"] = figures_json(judgement.after);
    return json;
}

Json trend_json(const ResultHistory& history, const Trend& trend) {
    Json json;
    json["trace"] = trend.key.trace;
    json["strategy"] = trend.key.strategy;
    json["capacity"] = trend.key.capacity ? Json(raw(*trend.key.capacity)) : Json();
    json["conditions"] = trend.key.conditions();
    for (const Trend::Point& point : trend.points) {
        json["points"].push_back(point_json(history, point));
    }
    return json;
}

Json history_json(const ResultHistory& history, std::span<const Trend> trends) {
    const std::vector<std::uint64_t> regressions = regressions_by_sweep(history, trends);
    Json json;
    json["schema"] = kSchema;
    for (std::size_t sweep = 0; const auto& [file, results] : history.sweeps) {
        const std::optional<std::int64_t> time = regress::time_of(results);
        json["sweeps"].push_back({{"file", file},
                                  {"label", text_or_null(results.label)},
                                  {"date", text_or_null(results.date)},
                                  {"time", time ? Json(*time) : Json()},
                                  {"regressions", regressions[sweep++]}});
    }
    json["skipped"] = Json::array();
    for (const auto& [file, reason] : history.skipped) {
        json["skipped"].push_back({{"file", file}, {"reason", reason}});
    }
    json["trends"] = Json::array();
    for (const Trend& trend : trends) {
        json["trends"].push_back(trend_json(history, trend));
    }
    return json;
}

} // namespace

std::string dashboard_page(const ResultHistory& history, std::span<const Trend> trends) {
    Json data = history_json(history, trends);
    data["trends"] = packed(data["trends"]);
    return fill_page(dashboard_page_template(), "Memory by commit", data);
}

std::string dashboard_json(const ResultHistory& history, std::span<const Trend> trends) {
    return dump(history_json(history, trends));
}

std::string dashboard_text(const ResultHistory& history, std::span<const Trend> trends) {
    const std::vector<std::uint64_t> regressions = regressions_by_sweep(history, trends);
    return fmt::format("{} over {}, with {}, {} in the latest sweep\n", count_of(trends.size(), "trend"),
                       count_of(history.sweeps.size(), "sweep"),
                       count_of(std::reduce(regressions.begin(), regressions.end()), "regression"),
                       regressions.back() == 0 ? "none" : format_count(regressions.back()));
}

} // namespace allocsim
