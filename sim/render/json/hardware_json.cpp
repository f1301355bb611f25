#include "sim/render/json/json_parts.hpp"
#include "sim/render/probe.hpp"
#include "sim/studies/shared/cost_file.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

Json identity_json(const DriverIdentity& identity, Bytes total) {
    return {{"backend", identity.backend},
            {"device", identity.device},
            {"version", text_or_null(identity.version)},
            {"total", total},
            {"granularity", or_null(identity.granularity)}};
}

Json call_times_json(const CallTimes& times) { return {{"count", times.count}, {"time_ns", times.time}}; }

Json prediction_json(const Metrics& predicted, const Metrics& real) {
    return {{"peak_reserved", predicted.peak_reserved},
            {"peak_footprint", predicted.peak_footprint},
            {"oom", predicted.oom},
            {"time_ns", predicted.driver_time},
            {"digest", fmt::format("{:016x}", predicted.digest)},
            {"same_placements", predicted.digest == real.digest}};
}

} // namespace

Json hardware_json(const Report& report) {
    if (!report.real) {
        return {};
    }
    const HardwareFigures& figures = report.real->figures;
    Json json = identity_json(figures.identity, figures.total);
    json["free_before"] = figures.free_before;
    json["free_at_peak"] = figures.free_at_peak;
    json["free_after"] = figures.free_after;
    json["streams"] = figures.streams;
    json["refusals"] = figures.refusals;
    for (std::size_t kind = 0; kind < kCallKindNames.size(); ++kind) {
        json["calls"][std::string(kCallKindNames[kind])] = call_times_json(figures.calls[kind]);
    }
    json["calls"]["pool_alloc"] = call_times_json(figures.pool_allocs);
    json["calls"]["pool_free"] = call_times_json(figures.pool_frees);
    json["time_ns"] = raw(figures.time());
    json["model"] = report.real->predicted ? prediction_json(*report.real->predicted, report.metrics) : Json();
    return json;
}

Json touch_json(const Trace& trace, const Report& report) {
    if (!report.real || !report.real->touch) {
        return {};
    }
    const auto corruption_json = [&](const Corruption& one) -> Json {
        return {{"event", one.event},
                {"id", id_json(trace, one.block)},
                {"queue", trace.queue_labels[raw(one.queue)]},
                {"bytes", one.bytes},
                {"other_id", one.other ? id_json(trace, *one.other) : Json()}};
    };
    const TouchResult& touch = *report.real->touch;
    return {{"blocks", touch.blocks},
            {"checks", touch.checks},
            {"checked_bytes", touch.checked_bytes},
            {"corrupted_blocks", touch.corrupted_blocks},
            {"corrupted_bytes", touch.corrupted_bytes},
            {"corruptions", list_of(touch.listed, corruption_json)}};
}

std::string cost_file(const Probe& probe) {
    Json json;
    json["format"] = kCostFormat;
    json["version"] = kCostVersion;
    Json measured = identity_json(probe.identity, probe.total);
    measured["allocation_step"] = or_null(probe.allocation_step);
    for (std::size_t kind = 0; kind < kCallKindNames.size(); ++kind) {
        const std::string name(kCallKindNames[kind]);
        if (probe.timings[kind].empty()) {
            continue;
        }
        const CallCost cost = fit_cost(probe.timings[kind]);
        json[name]["base_ns"] = raw(cost.base);
        json[name]["per_mib_ns"] = raw(cost.per_mib);
        for (const Timing& timing : probe.timings[kind]) {
            measured["median_ns"][name][std::to_string(raw(timing.size))] = timing.time;
        }
    }
    json[std::string(kProbeKey)] = std::move(measured);
    return dump(json);
}

} // namespace allocsim
