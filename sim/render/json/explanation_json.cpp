#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json share_json(const char* name_key, const Share& share) {
    return {{name_key, share.name},
            {"bytes", share.bytes},
            {"blocks", share.blocks},
            {"largest_block", share.largest_block}};
}

Json origin_json(const Origin& origin) { return {{"site", origin.site}, {"via", text_or_null(origin.via)}}; }

Json pin_json(const Trace& trace, const Pin& pin) {
    Json json = origin_json(pin.origin);
    json["pinned"] = pin.pinned;
    json["bytes"] = pin.size;
    json["blocks"] = pin.blocks;
    json["id"] = id_json(trace, pin.worst);
    json["allocated_at"] = or_null(pin.allocated_at);
    json["freed_at"] = or_null(pin.freed_at);
    return json;
}

void add_heap(Json& json, const Trace& trace, const HeapExplanation& heap) {
    json["site_count"] = heap.site_count;
    json["sites"] = Json::array();
    for (const SiteShare& site : heap.sites) {
        json["sites"].emplace_back(share_json("site", site.whole))["parts"] =
            list_of(site.parts, [](const Share& part) { return share_json("via", part); });
    }
    json["pins"] = list_of(heap.pins, [&](const Pin& pin) { return pin_json(trace, pin); });
}

Json growth_json(const Growth& growth) {
    Json json;
    json["steps"] = growth.steps;
    json["steps_by"] = text_or_null(growth.steps_by);
    json["sites"] = Json::array();
    for (const GrowingSite& site : growth.sites) {
        Json& entry = json["sites"].emplace_back(origin_json({site.site, site.via}));
        entry["bytes"] = site.total;
        entry["per_step"] = site.per_step;
        entry["rises"] = site.rises;
    }
    return json;
}

} // namespace

Json explanation_json(const PreparedTrace& prepared, const Report& report) {
    const Trace& trace = prepared.trace();
    const Explanation& explanation = report.explanation;
    Json json;
    add_heap(json["peak"], trace, explanation.peak);
    json["first_oom"] = nullptr;
    if (report.metrics.first_oom) {
        json["first_oom"]["request"] = origin_json(explanation.failed_request);
        add_heap(json["first_oom"], trace, explanation.first_oom);
    }
    json["at"] = Json::array();
    for (const ExplainedMoment& moment : explanation.moments) {
        Json& entry = json["at"].emplace_back();
        entry["event"] = moment.event;
        entry["mark"] = text_or_null(moment.mark);
        entry["footprint"] = report.traits.has_segments ? Json(raw(moment.breakdown.total)) : Json();
        add_breakdown(entry, moment.breakdown, report.traits);
        add_heap(entry, trace, moment.heap);
    }
    json["growth"] = prepared.growth.sites.empty() ? Json() : growth_json(prepared.growth);
    return json;
}

} // namespace allocsim
