#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json heap_leak_json(const HeapLeak& leak) {
    return {{"event", or_null(leak.event)},
            {"size", leak.size},
            {"align", leak.align},
            {"capacity", or_null(leak.capacity)}};
}

Json placement_json(const Placement& placement) {
    const bool is_granted = placement.status == Status::Ok;
    const auto if_granted = [&](auto value) { return is_granted ? Json(raw(value)) : Json(); };
    const char* refusal = placement.status == Status::Rejected ? "rejected" : "oom";
    return {{"status", is_granted ? "ok" : refusal},
            {"segment", if_granted(placement.handle.segment)},
            {"offset", if_granted(placement.offset)},
            {"length", if_granted(placement.length)}};
}

Json agreement_json(const Trace& trace, const Agreement& agreement) {
    const auto mismatch_json = [&](const Divergence& mismatch) -> Json {
        return {{"event", mismatch.event},
                {"id", id_json(trace, mismatch.block)},
                {"size", mismatch.size},
                {"result", placement_json(mismatch.ours)},
                {"reference", placement_json(mismatch.theirs)}};
    };
    return {{"strategy", agreement.reference.spelled_out()},
            {"any_refusal", agreement.any_refusal},
            {"requests_alike", agreement.requests_alike},
            {"mismatch", or_null(agreement.mismatch, mismatch_json)}};
}

Json call_latency_json(const CallLatency& call) {
    if (call.calls == 0) {
        return {};
    }
    return {{"calls", call.calls},  {"median_ns", call.median}, {"p99_ns", call.p99},
            {"p999_ns", call.p999}, {"worst_ns", call.worst},   {"worst_event", call.worst_event}};
}

Json latency_json(const Latency& latency) {
    Json json;
    for (std::size_t kind = 0; kind < latency.by_call.size(); ++kind) {
        json[std::string(kStrategyCallNames.at(kind))] = call_latency_json(latency.by_call.at(kind));
    }
    json["clock_overhead_ns"] = latency.clock_overhead;
    json["host_memory"] = or_null(latency.host_memory);
    return json;
}

} // namespace

void add_audit(Json& json, const Trace& trace, const Audit& audit) {
    if (audit.is_leak_checked) {
        json["leak"] = or_null(audit.leak, heap_leak_json);
    }
    if (audit.agreement) {
        json["against"] = agreement_json(trace, *audit.agreement);
    }
    if (audit.wants_latency) {
        json["latency"] = or_null(audit.latency, latency_json);
    }
}

} // namespace allocsim
