#include "sim/render/replay.hpp"

#include "sim/render/json/json_parts.hpp"

#include <fmt/format.h>

namespace allocsim {

namespace {

Json request_json(const Trace& trace, const auto& request) {
    return {{"event", request.event}, {"id", id_json(trace, request.block)}, {"size", request.size}};
}

Json first_oom_json(const Trace& trace, const FirstOom& oom, const Report& report) {
    Json json = request_json(trace, oom);
    add_breakdown(json, oom.held, report.traits);
    json["cause"] = kOomCauseNames.at(raw(oom.cause));
    json["short_by"] = raw(oom.shortfall(report.capacity));
    return json;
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
    json["first_oom"] = metrics.first_oom ? first_oom_json(trace, *metrics.first_oom, report) : Json();
    json["first_rejected"] = metrics.first_rejected ? request_json(trace, *metrics.first_rejected) : Json();
    json["driver"] = Json::object();
    keep_places(json, {"stalls", "stall_ns", "queue_waits"});
    json["clock_ns"] =
        raw(saturating_add(saturating_add(prepared.summary.duration, metrics.stall_time), metrics.driver_time));
    json["verified"] = report.verdict.has_value();
    json["violations"] = violations_json(trace, report.verdict.value_or(Verdict{}));
    keep_places(json, {"violation_count"});
    json["fidelity"] = or_null(report.fidelity, fidelity_json);
    json["may_be_too_low"] = !report.fidelity && !prepared.what_if_caveat().empty();
    json["explanation"] = explanation_json(prepared, report);
    json["hardware"] = hardware_json(report);
    json["touch"] = touch_json(trace, report);
    json["digest"] = fmt::format("{:016x}", metrics.digest);
    add_metrics(json, {prepared, report});
    return json;
}

std::string replay_json(const PreparedTrace& prepared, const Report& report) {
    return dump(report_json(prepared, report));
}

} // namespace allocsim
