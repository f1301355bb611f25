#include "sim/render/json/json.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/plan_gain.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace allocsim {

Json trace_json(const PreparedTrace& prepared) {
    Json json;
    json["format"] = prepared.loaded.format;
    json["device"] = text_or_null(prepared.loaded.trace.header.device);
    json["events"] = prepared.summary.events;
    json["allocs"] = prepared.summary.count(Op::Alloc);
    json["frees"] = prepared.summary.count(Op::Free);
    json["queues"] = prepared.summary.queues;
    json["start_blocks"] = prepared.loaded.trace.start_blocks;
    json["recorded_retries"] = prepared.retries.count;
    json["baseline_bytes"] = raw(prepared.loaded.trace.header.baseline);
    json["warnings"] = prepared.loaded.warnings;
    return json;
}

namespace {

Json request_json(const Trace& trace, const auto& request) {
    Json json;
    json["event"] = request.event;
    json["id"] = id_json(trace, request.block);
    json["size"] = raw(request.size);
    return json;
}

Json first_oom_json(const Trace& trace, const FirstOom& oom, const Report& report) {
    Json json = request_json(trace, oom);
    add_breakdown(json, oom.held, report.traits);
    json["cause"] = kOomCauseNames.at(raw(oom.cause));
    json["short_by"] = raw(oom.shortfall(report.capacity));
    return json;
}

Json driver_json(const Metrics& metrics) {
    Json json;
    json["reserves"] = metrics.calls(CallKind::Reserve);
    json["releases"] = metrics.calls(CallKind::Release);
    json["maps"] = metrics.calls(CallKind::Map);
    json["unmaps"] = metrics.calls(CallKind::Unmap);
    json["time_ns"] = raw(metrics.driver_time);
    return json;
}

Json violations_json(const Trace& trace, const Verdict& verdict) {
    Json list = Json::array();
    for (const Violation& violation : verdict.listed) {
        Json& json = list.emplace_back();
        json["kind"] = kViolationNames.at(raw(violation.kind));
        json["event"] = violation.event;
        json["id"] = id_json(trace, violation.block);
        json["other_id"] = violation.other ? id_json(trace, *violation.other) : Json();
    }
    return list;
}

Json fidelity_json(const Fidelity& fidelity) {
    Json json;
    json["allocs"] = fidelity.allocs;
    json["allocs_matched"] = fidelity.allocs_matched;
    json["driver_events"] = fidelity.driver_events;
    json["driver_events_matched"] = fidelity.driver_events_matched;
    Json& difference = json["first_difference"];
    if (fidelity.first_difference) {
        difference["event"] = fidelity.first_difference->event;
        difference["recorded"] = fidelity.first_difference->recorded;
        difference["replayed"] = fidelity.first_difference->replayed;
    }
    return json;
}

Json parameter_json(const Parameter& parameter) {
    constexpr std::array<std::string_view, 6> kKindNames{"size", "count", "flag", "choice", "fraction", "text"};
    Json json;
    json["name"] = parameter.name;
    json["kind"] = kKindNames.at(raw(parameter.kind));
    json["default"] = parameter.default_value;
    json["values"] = describe_values(parameter);
    json["help"] = parameter.help;
    return json;
}

} // namespace

std::string dump(const Json& object) { return object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json id_json(const Trace& trace, BlockId block) {
    const std::string name = trace.name_text(block);
    return trace.name(block).kind == BlockName::Kind::Text ? Json(name) : Json::parse(name);
}

void add_breakdown(Json& json, const Breakdown& breakdown, const StrategyTraits& traits) {
    const auto if_known = [&](Bytes bytes) { return traits.has_segments ? Json(raw(bytes)) : Json(); };
    json["requested"] = raw(breakdown.requested);
    json["rounding"] = raw(breakdown.rounding);
    json["pending"] = raw(breakdown.pending);
    json["stranded"] = if_known(breakdown.stranded);
    json["idle"] = if_known(breakdown.idle);
    json["largest_free"] = if_known(breakdown.largest_free);
}

Json report_json(const PreparedTrace& prepared, const Report& report) {
    const Trace& trace = prepared.loaded.trace;
    const Metrics& metrics = report.metrics;
    Json json;
    json["schema"] = kSchema;
    json["strategy"] = report.strategy.spelled_out();
    json["backend"] = report.real ? report.real->figures.identity.backend : "model";
    json["trace"] = trace_json(prepared);
    json["capacity"] = raw(report.capacity);
    json["lower_bound"] = raw(prepared.summary.peak_requested);
    json["peak_requested"] = raw(metrics.peak_requested);
    json["peak_allocated"] = raw(metrics.peak_allocated);
    json["peak_reserved"] = raw(metrics.peak_reserved);
    json["peak_footprint"] = raw(metrics.peak_footprint);
    json["efficiency"] = metrics.efficiency();
    json["at_peak"] = nullptr;
    json["fragmentation"] = nullptr;
    if (report.traits.has_segments) {
        json["at_peak"]["event"] = metrics.peak_event;
        add_breakdown(json["at_peak"], metrics.at_peak, report.traits);
        json["fragmentation"]["internal"] = metrics.internal_fragmentation();
        json["fragmentation"]["external"] = metrics.external_fragmentation();
    }
    json["oom"] = metrics.oom;
    json["rejected"] = metrics.rejected;
    json["rejected_empty"] = metrics.rejected_empty;
    json["first_oom"] = metrics.first_oom ? first_oom_json(trace, *metrics.first_oom, report) : Json();
    json["first_rejected"] = metrics.first_rejected ? request_json(trace, *metrics.first_rejected) : Json();
    json["driver"] = driver_json(metrics);
    json["stalls"] = metrics.stalls;
    json["stall_ns"] = raw(metrics.stall_time);
    json["queue_waits"] = metrics.queue_waits;
    json["clock_ns"] =
        raw(saturating_add(saturating_add(prepared.summary.duration, metrics.stall_time), metrics.driver_time));
    json["verified"] = report.verdict.has_value();
    json["violations"] = violations_json(trace, report.verdict.value_or(Verdict{}));
    json["violation_count"] = report.violation_count();
    json["fidelity"] = report.fidelity ? fidelity_json(*report.fidelity) : Json();
    json["may_be_too_low"] = !report.fidelity && !prepared.what_if_caveat().empty();
    json["explanation"] = explanation_json(prepared, report);
    json["hardware"] = hardware_json(report);
    json["touch"] = touch_json(trace, report);
    json["digest"] = fmt::format("{:016x}", metrics.digest);
    return json;
}

std::string replay_json(const PreparedTrace& prepared, const Report& report) {
    return dump(report_json(prepared, report));
}

std::string compare_json(const PreparedTrace& prepared, std::span<const Row> rows) {
    Json json;
    json["schema"] = kSchema;
    json["lower_bound"] = raw(prepared.summary.peak_requested);
    json["ranked"] = std::ranges::count_if(rows, [](const Row& row) { return row.rank > 0; });
    for (const char* key : {"rows", "results", "references"}) {
        json[key] = Json::array();
    }
    for (const Row& row : rows) {
        json[row.is_reference ? "references" : "results"].push_back(report_json(prepared, row.report));
        if (!row.is_reference) {
            Json& entry = json["rows"].emplace_back();
            entry["role"] = kRoleNames.at(raw(row.role));
            entry["rank"] = row.rank > 0 ? Json(row.rank) : Json();
        }
    }
    json["plan"] = plan_gain_json(rows);
    return dump(json);
}

std::string info_json(const PreparedTrace& prepared) {
    const TraceSummary& summary = prepared.summary;
    const TraceHeader& header = prepared.loaded.trace.header;
    Json json;
    json["schema"] = kSchema;
    json["trace"] = trace_json(prepared);
    json["devices"] = prepared.loaded.devices;
    json["allocator"] = text_or_null(header.allocator);
    json["capacity"] = header.capacity ? Json(raw(*header.capacity)) : Json();
    json["start_reserved"] = header.start ? Json(raw(header.start->reserved())) : Json();
    for (std::size_t op = 0; op < kOpNames.size(); ++op) {
        json["ops"][std::string(kOpNames[op])] = summary.op_counts[op];
    }
    json["failed_allocs"] = summary.failed_allocs;
    json["frees_with_frontier"] = summary.frees_with_frontier;
    json["peak_requested"] = raw(summary.peak_requested);
    json["peak_event"] = summary.peak_event;
    json["peak_live_blocks"] = summary.peak_live_blocks;
    json["largest_request"] = raw(summary.largest_request);
    json["live_blocks_at_end"] = summary.live_blocks_at_end;
    json["live_bytes_at_end"] = raw(summary.live_bytes_at_end);
    json["duration_ns"] = raw(summary.duration);
    return dump(json);
}

std::string strategies_json(std::span<const StrategyInfo> strategies) {
    Json json;
    json["schema"] = kSchema;
    json["strategies"] = Json::array();
    json["gpu_strategies"] = Json::array();
    for (const StrategyInfo& info : strategies) {
        // Apart, so that a script can run all of the first list anywhere.
        Json& entry = json[info.needs_gpu ? "gpu_strategies" : "strategies"].emplace_back();
        entry["name"] = info.name;
        entry["models"] = text_or_null(info.models);
        entry["summary"] = info.summary;
        entry["ranked"] = info.is_ranked;
        entry["parameters"] = Json::array();
        for (const Parameter& parameter : info.parameters) {
            entry["parameters"].push_back(parameter_json(parameter));
        }
    }
    return dump(json);
}

} // namespace allocsim
