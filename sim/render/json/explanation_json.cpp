#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/advice_text.hpp"

namespace allocsim {
namespace {

Json share_json(const char* name_key, const Share& share) {
    return {{name_key, share.name},
            {"bytes", share.bytes},
            {"blocks", share.blocks},
            {"largest_block", share.largest_block}};
}

Json site_json(const SiteShare& site) {
    Json json = share_json("site", site.whole);
    json["parts"] = list_of(site.parts, [](const Share& part) { return share_json("via", part); });
    json["saves"] = site.saves;
    json["stack"] = site.callers.empty() ? Json::array() : Json(site.callers.front().stack);
    if (site.caller_count > 1) {
        json["caller_count"] = site.caller_count;
        json["callers"] = list_of(site.callers, [](const CallerShare& caller) -> Json {
            return {{"bytes", caller.bytes}, {"blocks", caller.blocks}, {"stack", caller.stack}};
        });
    }
    return json;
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
    json["sites"] = list_of(heap.sites, site_json);
    json["pins"] = list_of(heap.pins, [&](const Pin& pin) { return pin_json(trace, pin); });
    json["owners"] = list_of(heap.owners, [&](const OwnerShare& share) -> Json {
        return {{"queue", or_null(share.owner, [&](Owner owner) { return trace.queue_labels[raw(owner.queue)]; })},
                {"pool", pool_json(trace, share.owner.value_or(Owner{}).pool)},
                {"requested", share.held.requested},
                {"pending", share.held.pending},
                {"free", share.free()}};
    });
    json["categories"] = or_null(heap.categories, categories_json);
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

Json categories_json(const CategoryBytes& bytes) {
    Json json;
    for (const Category category : kCategories) {
        json[std::string(category_name(category))] = bytes[category];
    }
    return json;
}

Json oom_explanation_json(const Trace& trace, const ExplainedOom& oom) {
    Json json;
    json["request"] = origin_json(oom.request);
    add_heap(json, trace, oom.heap);
    return json;
}

Json explanation_json(const PreparedTrace& prepared, const Report& report) {
    const Trace& trace = prepared.trace();
    const Explanation& explanation = report.explanation;
    Json json;
    add_heap(json["peak"], trace, explanation.peak);
    const auto explained = [&](const Oom& oom) { return oom_explanation_json(trace, explanation.ooms.at(oom.block)); };
    json["first_oom"] = or_null(report.metrics.first_oom, explained);
    json["fatal_oom"] = or_null(report.metrics.fatal_oom, explained);
    json["retries"] = Json::array();
    for (std::size_t index = 0; index < explanation.retries.size(); ++index) {
        const RecordedRetry& retry = prepared.recorded.first_retries[index];
        json["retries"]
            .emplace_back(origin_json(explanation.retries[index]))
            .update({{"event", retry.event}, {"size", retry.size}, {"released", retry.released}});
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
    const Growth& growth = prepared.program->growth;
    json["growth"] = growth.sites.empty() ? Json() : growth_json(growth);
    json["trend"] = kTrendNames.at(raw(growth.trend()));
    json["advice"] = list_of(advice_for(prepared, report), [](const Tip& tip) -> Json {
        return {
            {"kind", tip.kind}, {"site", text_or_null(tip.site)}, {"saves", or_null(tip.saves)}, {"text", tip.text}};
    });
    return json;
}

} // namespace allocsim
