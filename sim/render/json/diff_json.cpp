#include "sim/render/diff.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/phrases.hpp"

namespace allocsim::diff {
namespace {

Json difference_json(Bytes before, Bytes after) {
    constexpr std::uint64_t kMostFall = std::numeric_limits<std::int64_t>::max();
    return after >= before ? Json(raw(after - before))
                           : Json(-static_cast<std::int64_t>(std::min(raw(before - after), kMostFall)));
}

Json shift_json(const Shift& shift, const char* name_key) {
    return {{name_key, shift.name},
            {"delta", difference_json(shift.before.bytes, shift.after.bytes)},
            {"old_bytes", shift.before.bytes},
            {"new_bytes", shift.after.bytes},
            {"old_blocks", shift.before.blocks},
            {"new_blocks", shift.after.blocks}};
}

Json peak_json(const Peak& peak) {
    Json json;
    json["event"] = peak.event;
    json["requested"] = peak.held.bytes;
    json["blocks"] = peak.held.blocks;
    json["baseline_bytes"] = peak.baseline;
    add_upper_reading(json, peak.inclusive_upper);
    if (peak.metrics) {
        json["peak_footprint"] = peak.metrics->peak_footprint;
        for (const BreakdownPart& part : kBreakdownParts) {
            json["at_peak"][std::string(part.name)] = raw(peak.metrics->at_peak.*part.bytes);
        }
        json["oom"] = peak.metrics->oom;
    }
    return json;
}

} // namespace

std::string diff_json(const PeakDiff& diff) {
    Json json = versioned_object();
    json["strategy"] = diff.strategy ? Json(diff.strategy->spelled_out()) : Json();
    json["old"] = peak_json(diff.before);
    json["new"] = peak_json(diff.after);
    json["delta"] = difference_json(diff.before.held.bytes, diff.after.held.bytes);
    json["sites"] = Json::array();
    for (const SiteShift& site : diff.sites) {
        Json& entry = json["sites"].emplace_back(shift_json(site.whole, "site"));
        entry["old_site"] = text_or_null(site.old_name);
        entry["gone"] = site.is_gone;
        entry["parts"] = list_of(site.parts, [&](const Shift& part) { return shift_json(part, "via"); });
    }
    json["device"] = text_or_null(diff.gpus.front().device);
    json["devices"] = list_of(diff.gpus, [](const GpuShift& gpu) -> Json {
        return {{"device", text_or_null(gpu.device)},
                {"old", gpu.before},
                {"new", gpu.after},
                {"delta", difference_json(gpu.before, gpu.after)}};
    });
    return dump(json);
}

} // namespace allocsim::diff
