#include "sim/render/replay.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/summary_text.hpp"

#include <fmt/format.h>

namespace allocsim {

namespace {

Json request_json(const Trace& trace, const auto& request) {
    return {{"event", request.event}, {"id", id_json(trace, request.block)}, {"size", request.size}};
}

Json oom_json(const Trace& trace, const Oom& oom, const Report& report) {
    Json json = request_json(trace, oom);
    add_breakdown(json, oom.held, report.traits);
    json["cause"] = kOomCauseNames.at(raw(oom.cause));
    json["short_by"] = oom.shortfall();
    json["ceiling"] = or_null(oom.ceiling);
    json["outside"] = or_null(oom.outside);
    json["survived"] = oom.is_survived;
    json["queue"] = trace.queue_labels[raw(oom.owner.queue)];
    json["pool"] = pool_json(trace, oom.owner.pool);
    json["tried"] = oom.growth;
    json["device_free"] = saturating_sub(oom.capacity, oom.held.total);
    json["message"] = text_or_null(failure_message(report, oom));
    return json;
}

Json recorded_json(const PreparedTrace& prepared) {
    if (!prepared.recorded.peak_reserved && prepared.summary.failed_allocs == 0) {
        return {};
    }
    return {{"peak_reserved", or_null(prepared.recorded.peak_reserved)}, {"failures", prepared.summary.failed_allocs}};
}

Json violations_json(const Trace& trace, const Verdict& verdict) {
    return list_of(verdict.listed, [&](const Violation& violation) -> Json {
        return {{"kind", kViolationNames.at(raw(violation.kind))},
                {"event", violation.event},
                {"id", id_json(trace, violation.block)},
                {"other_id", violation.other ? id_json(trace, *violation.other) : Json()}};
    });
}

Json fidelity_json(const Fidelity& fidelity) {
    const auto difference_json = [](const Difference& first) -> Json {
        return {{"event", first.event}, {"recorded", first.recorded}, {"replayed", first.replayed}};
    };
    return {{"allocs", fidelity.allocs},
            {"allocs_matched", fidelity.allocs_matched},
            {"driver_events", fidelity.driver_events},
            {"driver_events_matched", fidelity.driver_events_matched},
            {"first_difference", or_null(fidelity.first_difference, difference_json)}};
}

/// Released keys keep their order, so that reports of two releases can be compared as text. New metrics come last.
void keep_places(Json& json, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
        json[key] = nullptr;
    }
}

/// An object that is null stays so, since the run cannot tell what belongs in it.
void add_metrics(Json& json, MeasuredRun run) {
    for (const MetricInfo& metric : kMetrics) {
        if (const auto object = json.find(std::string(metric.object()));
            metric.in_report == InReport::Yes && (object == json.end() || !object->is_null())) {
            place_of(metric, json) = metric.of(run);
        }
    }
}

} // namespace

Json report_json(const PreparedTrace& prepared, const Report& report) {
    const Trace& trace = prepared.trace();
    const Metrics& metrics = report.metrics;
    Json json = versioned_object();
    json["strategy"] = report.strategy.spelled_out();
    json["backend"] = report.real ? report.real->figures.identity.backend : "model";
    json["trace"] = trace_json(prepared);
    json["capacity"] = report.capacity;
    keep_places(json, {"lower_bound", "peak_requested", "peak_allocated", "peak_reserved", "peak_footprint"});
    json["efficiency"] = metrics.efficiency();
    keep_places(json, {"at_peak", "fragmentation", "oom", "rejected"});
    if (report.traits.has_segments) {
        json["at_peak"]["event"] = metrics.peak_event;
        add_breakdown(json["at_peak"], metrics.at_peak, report.traits);
        json["fragmentation"]["internal"] = metrics.internal_fragmentation();
        json["fragmentation"]["external"] = metrics.external_fragmentation();
    }
    json["rejected_empty"] = metrics.rejected_empty;
    json["first_oom"] = metrics.first_oom ? oom_json(trace, *metrics.first_oom, report) : Json();
    json["first_rejected"] = metrics.first_rejected ? request_json(trace, *metrics.first_rejected) : Json();
    json["driver"] = Json::object();
    keep_places(json, {"stalls", "stall_ns", "queue_waits"});
    json["clock_ns"] =
        raw(saturating_add(saturating_add(prepared.summary.duration, metrics.stall_time), metrics.driver_time));
    json["verified"] = report.verdict.has_value();
    json["violations"] = violations_json(trace, report.verdict.value_or(Verdict{}));
    keep_places(json, {"violation_count"});
    json["fidelity"] = or_null(report.fidelity, fidelity_json);
    json["may_be_too_low"] = !report.fidelity && prepared.may_be_too_low();
    json["explanation"] = explanation_json(prepared, report);
    json["hardware"] = hardware_json(report);
    json["touch"] = touch_json(trace, report);
    json["digest"] = fmt::format("{:016x}", metrics.digest);
    json["fatal_oom"] = metrics.fatal_oom ? oom_json(trace, *metrics.fatal_oom, report) : Json();
    json["survived_oom"] = metrics.survived_oom;
    json["overruled"] = report.is_overruled;
    json["spread"] = or_null(report.spread, spread_json);
    json["recorded"] = recorded_json(prepared);
    json["summary"] = summary_of(prepared, report);
    add_metrics(json, {prepared, report});
    add_audit(json, trace, report.audit);
    return json;
}

std::string replay_json(const PreparedTrace& prepared, const Report& report) {
    return dump(report_json(prepared, report));
}

} // namespace allocsim
