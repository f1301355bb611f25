#include "sim/render/replay.hpp"

#include "sim/render/compare.hpp"
#include "sim/render/html/answer.hpp"
#include "sim/render/html/assets.hpp"
#include "sim/render/html/columns.hpp"
#include "sim/render/html/document.hpp"
#include "sim/render/html/ranks_data.hpp"
#include "sim/render/html/trace_overview.hpp"
#include "sim/render/notices.hpp"
#include "sim/render/ranks.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/summary_text.hpp"

#include <filesystem>

namespace allocsim {
namespace {

Json answer_json(const Answer& answer) {
    return {
        {"verdict", answer.verdict}, {"details", answer.details}, {"advice", answer.advice}, {"isBad", answer.is_bad}};
}

/// `heap` is as in the report's JSON.
Json moment_json(std::string_view kind, Tick tick, const Breakdown& breakdown, Json heap) {
    heap.erase("owners");
    for (Json& site : heap["sites"]) {
        for (const char* key : {"stack", "callers", "caller_count"}) {
            site.erase(key);
        }
    }
    heap["kind"] = kind;
    heap["tick"] = raw(tick);
    heap["footprint"] = raw(breakdown.total);
    add_breakdown(heap, breakdown, {});
    // As text, since an id can be a number beyond JavaScript's.
    for (Json& pin : heap["pins"]) {
        pin["id"] = pin["id"].is_string() ? pin["id"] : Json(pin["id"].dump());
    }
    return heap;
}

Json moments_json(const PreparedTrace& prepared, const Report& report) {
    const Json heaps = explanation_json(prepared, report);
    const Metrics& metrics = report.metrics;
    Json json = Json::array();
    if (const std::optional<Oom>& oom = metrics.telling_oom()) {
        json.push_back(moment_json("failure", failure_tick(*oom), oom->held,
                                   oom_explanation_json(prepared.trace(), report.explanation.ooms.at(oom->block))));
        json.back()["request"] = raw(oom->size);
    }

    json.push_back(moment_json("peak", peak_tick(metrics), metrics.at_peak, heaps["peak"]));
    for (std::size_t index = 0; const ExplainedMoment& moment : report.explanation.moments) {
        json.push_back(moment_json("asked", tick_after(moment.event), moment.breakdown, heaps["at"][index++]));
    }
    return json;
}

Json figures_json(const Report& report) {
    const Metrics& metrics = report.metrics;
    return {{"footprint", raw(metrics.peak_footprint)},
            {"lowest", report.lowest_footprint()},
            {"highest", report.highest_footprint()},
            {"requested", raw(metrics.peak_requested)},
            {"efficiency", metrics.efficiency()},
            {"driverCalls", report.driver_calls()},
            {"failed", metrics.failed_requests()},
            {"stalls", metrics.stalls},
            {"violations", report.verdict ? Json(report.violation_count()) : Json()},
            {"corrupted", report.real && report.real->touch ? Json(report.corrupted_blocks()) : Json()}};
}

Json run_json(std::string_view trace_name, const PreparedTrace& prepared, const Row& row) {
    const Report& report = row.report;
    Json json;
    json["name"] = name_of(row);
    json["rank"] = row.rank;
    json["role"] = kRoleNames.at(raw(row.role));
    json["isOwn"] =
        prepared.own && prepared.own->advice() != nullptr && report.strategy.advice() == prepared.own->advice();
    json["answer"] = answer_json(answer_for_run(name_of(row), prepared, report));
    json["figures"] = figures_json(report);
    json["capacity"] = raw(report.capacity);
    json["isFixedRange"] = report.traits.is_fixed_range;
    json["hasSegments"] = report.traits.has_segments;
    json["moments"] = moments_json(prepared, report);
    json["violations"] = Json::array();
    for (const Violation& violation : report.verdict.value_or(Verdict{}).listed) {
        json["violations"].push_back({{"tick", raw(tick_after(violation.event))},
                                      {"name", kViolationNames.at(raw(violation.kind))},
                                      {"text", violation_text(prepared.trace(), violation)}});
    }
    json["failure"] = or_null(report.metrics.first_unmet, [&](const Oom& oom) -> Json {
        return {{"tick", raw(failure_tick(oom))},
                {"size", oom.size},
                {"cause", kOomCauseNames.at(raw(oom.cause))},
                {"why", brief_cause(prepared, report, oom)},
                {"site", origin_text(report.explanation.ooms.at(oom.block).request)}};
    });
    json["text"] = replay_text(trace_name, prepared, report, {}, Detail::All);
    return json;
}

std::string page_of(std::string_view path, const PreparedTrace& prepared, std::span<const Row> rows,
                    const Comparison* comparison, Json ranks = {}) {
    // Without its folder, so that a page neither depends on where it was made nor tells of it.
    const std::string name = std::filesystem::path(path).filename().string();
    const Trace& trace = prepared.trace();
    Json data;
    data["headline"] = split_at(headline(name, prepared, rows.back().report.capacity), '\n');
    data["warnings"] = warnings_of(prepared);
    data["ranks"] = std::move(ranks);
    data["leak"] = trend_text(prepared.program->growth);
    data["hasCategories"] = !prepared.program->categories.empty();
    data["lowerBound"] = raw(prepared.summary.peak_requested);
    data["comparison"] = comparison != nullptr ? answer_json(answer_for_comparison(prepared, rows)) : Json();
    if (comparison != nullptr) {
        data["comparison"]["text"] = compare_text(name, *comparison, {});
    }
    for (const BreakdownPart& part : kBreakdownParts) {
        data["parts"].push_back({{"name", part.name}, {"meaning", part.meaning}});
    }
    BlockLabels labels(trace, *prepared.program);
    std::vector<std::string> pictures;
    pictures.reserve(rows.size());
    for (const Row& row : rows) {
        data["runs"].push_back(run_json(name, prepared, row));
        pictures.push_back(
            packed(picture_json(trace, *row.report.picture, labels, !prepared.program->categories.empty())));
    }
    data["labels"] = labels.json();
    data["trace"] = trace_overview_json(trace);
    shorten_paths(data);
    for (std::size_t run = 0; run < pictures.size(); ++run) {
        data["runs"][run]["picture"] = std::move(pictures[run]);
    }
    data["labels"] = packed(data["labels"]);
    data["trace"] = packed(data["trace"]);
    return fill_page(run_page_template(), name, data);
}

} // namespace

std::string replay_page(std::string_view name, const PreparedTrace& prepared, const Report& report) {
    return page_of(name, prepared, std::array{Row{report}}, nullptr);
}

std::string ranks_page(const Ranks& result) {
    const bool is_alone = result.ranks.size() == 1 && result.unreadable.empty();
    return page_of(result.ranks.front().name, result.worst.prepared, std::array{Row{result.worst.report}}, nullptr,
                   is_alone ? Json() : ranks_data(result));
}

std::string compare_page(std::string_view name, const Comparison& comparison) {
    return page_of(name, comparison.prepared, comparison.rows, &comparison);
}

} // namespace allocsim
