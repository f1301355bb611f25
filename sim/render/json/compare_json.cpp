#include "sim/render/compare.hpp"

#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

/// Null without a plan.
Json plan_gain_json(std::span<const Row> rows) {
    const std::optional<PlanGain> gain = PlanGain::of(rows);
    if (!gain) {
        return {};
    }
    return {{"height", gain->height},
            {"optimal", gain->is_optimal},
            {"left_to_gain", gain->best != nullptr
                                 ? Json(raw(saturating_sub(gain->best->report.metrics.peak_footprint, gain->footprint)))
                                 : Json()}};
}

} // namespace

std::string compare_json(const Comparison& comparison) {
    const PreparedTrace& prepared = comparison.prepared;
    const std::vector<Row>& rows = comparison.rows;
    Json json = versioned_object();
    json["lower_bound"] = prepared.summary.peak_requested;
    json["ranked"] = std::ranges::count_if(rows, [](const Row& row) { return row.rank > 0; });
    for (const char* key : {"rows", "results", "references"}) {
        json[key] = Json::array();
    }
    for (const Row& row : rows) {
        json[row.is_reference ? "references" : "results"].push_back(report_json(prepared, row.report));
        if (!row.is_reference) {
            json["rows"].push_back(
                {{"role", kRoleNames.at(raw(row.role))}, {"rank", row.rank > 0 ? Json(row.rank) : Json()}});
        }
    }
    json["plan"] = plan_gain_json(rows);
    for (const NotStarted& one : comparison.not_started) {
        json["not_started"].push_back({{"strategy", one.strategy.spelled_out()}, {"reason", one.reason}});
    }
    return dump(json);
}

} // namespace allocsim
