#include "sim/render/json/dashboard_json.hpp"

#include "sim/render/check.hpp"

namespace allocsim {
namespace {

std::string flat_key(const MetricInfo& metric) {
    return metric.object().empty() ? std::string(metric.key) : fmt::format("{}_{}", metric.object(), metric.name());
}

Json figures_json(const ResultRow* row) {
    if (row == nullptr || !row->has_run()) {
        return {};
    }
    Json json;
    for (const MetricInfo& metric : kMetrics) {
        if (!metric.chart.empty()) {
            json[flat_key(metric)] = row->value(metric_of(metric));
        }
    }
    json["efficiency"] = row->efficiency();
    json["failed_requests"] = row->failed_requests();
    return json;
}

Json point_json(const ResultHistory& history, const Trend::Point& point) {
    const Judgement& judgement = point.judgement;
    Json json;
    json["sweep"] = point.sweep;
    json["status"] = kStandingNames.at(raw(judgement.standing));
    json["regression"] = is_regression(judgement.standing);
    json["against"] = or_null(point.against);
    json["reasons"] = point.against ? Json(reasons_for(judgement)) : Json::array();
    if (point.against && point.spans_gap) {
        const auto& [file, results] = history.sweeps[*point.against];
        json["reasons"].push_back("that is against " + printable(results.label.empty() ? file : results.label) +
                                  ", where it last ran");
    }
    json["error"] = judgement.after != nullptr ? text_or_null(judgement.after->error) : Json();
    json["figures"] = figures_json(judgement.after);
    return json;
}

Json trend_json(const ResultHistory& history, const Trend& trend) {
    Json json = row_key_json(trend.key);
    json["conditions"] = trend.key.conditions();
    const auto write = [&](const Trend::Point& point) { return point_json(history, point); };
    json["points"] = list_of(trend.points, write);
    json["lasting_growth"] = or_null(trend.lasting_growth, write);
    return json;
}

} // namespace

Json history_json(const Dashboard& dashboard) {
    const ResultHistory& history = *dashboard.history;
    Json json = versioned_object();
    for (std::size_t sweep = 0; const auto& [file, results] : history.sweeps) {
        const SweepPlace& place = history.places[sweep];
        json["sweeps"].push_back({{"file", file},
                                  {"label", text_or_null(results.label)},
                                  {"date", text_or_null(results.date)},
                                  {"time", or_null(time_of(results))},
                                  {"in_order", place.is_certain},
                                  {"follows", {{"from", place.first}, {"to", place.end}}},
                                  {"regressions", dashboard.regressions[sweep++]}});
    }
    json["skipped"] = Json::array();
    for (const auto& [file, reason] : history.skipped) {
        json["skipped"].push_back({{"file", file}, {"reason", reason}});
    }
    json["trends"] = list_of(dashboard.trends, [&](const Trend& trend) { return trend_json(history, trend); });
    return json;
}

Json measures_json() {
    constexpr std::array<std::string_view, 3> kUnitNames{"size", "count", "time"};
    Json list = Json::array();
    const auto add = [&](std::string_view key, std::string_view name, std::string_view unit) {
        list.push_back({{"key", key}, {"name", name}, {"unit", unit}});
    };
    for (const MetricInfo& metric : kMetrics) {
        if (!metric.chart.empty()) {
            add(flat_key(metric), metric.chart, kUnitNames.at(raw(metric.unit)));
        }
    }
    add("efficiency", "efficiency", "share");
    add("failed_requests", "failed requests", "count");
    return list;
}

std::string dashboard_json(const Dashboard& dashboard) { return dump(history_json(dashboard)); }

} // namespace allocsim
