#include "sim/render/sweep.hpp"

#include "sim/render/json/json_parts.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

Json first_finding_json(const std::optional<FirstFinding>& finding, const char* what) {
    return finding ? Json{{"event", finding->event}, {what, finding->what}} : Json();
}

void add_figures(Json& json, const ResultRow& row, const Figures& figures) {
    for (const MetricInfo& info : kMetrics) {
        if (!row.lacks.test(raw(metric_of(info)))) {
            place_of(info, json) = figures.at(raw(metric_of(info)));
        }
    }
}

void add_run(Json& json, const ResultRow& row) {
    add_figures(json, row, row.figures);
    json["efficiency"] = row.efficiency();
    json["rejected_empty"] = row.rejected_empty;
    json["first_oom"] = first_finding_json(row.first_oom, "cause");
    json["first_violation"] = first_finding_json(row.first_violation, "kind");
    json["events"] = row.events;
    json["may_be_too_low"] = row.may_be_too_low;
    json["warnings"] = row.warnings;
    json["digest"] = row.digest;
    add_upper_reading(json, row.inclusive_upper);
    if (!row.requests) {
        return;
    }
    const std::uint64_t peak = row.value(metric::kRecordedPeak);
    const std::uint64_t failures = row.value(metric::kFailedInRecording);
    json["recorded"] = peak > 0 || failures > 0
                           ? Json{{"peak_reserved", peak > 0 ? Json(peak) : Json()}, {"failures", failures}}
                           : Json();
    json["spread"] = or_null(row.spread, spread_json);
    if (row.usual_run) {
        add_figures(json["usual_run"], row, *row.usual_run);
    }
    json["device"] = text_or_null(row.device);
    json["requests"] = *row.requests;
    json["cut_off"] = row.is_cut_off;
    json["steps"] = row.steps > 0 ? Json(row.steps) : Json();
}

Json row_json(const ResultRow& row) {
    Json json = row_key_json(row.key);
    json["error"] = text_or_null(row.error);
    if (row.has_run()) {
        add_run(json, row);
    }
    for (const ResultRow& other : row.other_gpus) {
        add_run(json["other_gpus"].emplace_back(), other);
    }
    json["spelled_out"] = row.spelled_out;
    return json;
}

} // namespace

std::string results_json(const Results& results) {
    Json head;
    head["format"] = kResultsFormat;
    head["version"] = kResultsVersion;
    head["schema"] = kSchema;
    head["label"] = text_or_null(results.label);
    head["date"] = text_or_null(results.date);
    head["tolerances"] = Json::object();
    for (const auto& [metric, tolerance] : results.tolerances) {
        head["tolerances"][std::string(info_of(metric).key)] =
            tolerance.is_percent ? Json(tolerance.text()) : Json(tolerance.amount);
    }
    if (results.shard) {
        head["shard"] = shard_json(*results.shard);
    }
    // A row is one line, so that the changes to a committed baseline are easy to review.
    std::string text = "{\n";
    for (const auto& [key, value] : head.items()) {
        text += fmt::format("  \"{}\": {},\n", key, one_line(value));
    }
    text += "  \"results\": [";
    for (const ResultRow& row : results.rows) {
        text += fmt::format("{}\n    {}", &row == results.rows.data() ? "" : ",", one_line(row_json(row)));
    }
    return text + "\n  ]\n}\n";
}

} // namespace allocsim
