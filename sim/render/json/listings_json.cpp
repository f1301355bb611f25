#include "sim/render/listings.hpp"

#include "sim/render/json/json_parts.hpp"

namespace allocsim {
namespace {

Json parameter_json(const Parameter& parameter) {
    constexpr std::array<std::string_view, 6> kKindNames{"size", "count", "flag", "choice", "fraction", "text"};
    return {{"name", parameter.name},
            {"kind", kKindNames.at(raw(parameter.kind))},
            {"default", parameter.default_value},
            {"values", describe_values(parameter)},
            {"help", parameter.help}};
}

} // namespace

std::string info_json(const PreparedTrace& prepared) {
    const TraceSummary& summary = prepared.summary;
    const TraceHeader& header = prepared.trace().header;
    Json json = versioned_object();
    json["trace"] = trace_json(prepared);
    json["devices"] = prepared.loaded.devices;
    json["allocator"] = text_or_null(header.allocator);
    json["capacity"] = or_null(header.capacity);
    json["start_reserved"] = header.start ? Json(raw(header.start->reserved())) : Json();
    for (std::size_t op = 0; op < kOpNames.size(); ++op) {
        json["ops"][std::string(kOpNames[op])] = summary.op_counts[op];
    }
    json["failed_allocs"] = summary.failed_allocs;
    json["frees_with_frontier"] = summary.frees_with_frontier;
    json["peak_requested"] = summary.peak_requested;
    json["peak_event"] = summary.peak_event;
    json["peak_live_blocks"] = summary.peak_live_blocks;
    json["largest_request"] = summary.largest_request;
    json["live_blocks_at_end"] = summary.live_blocks_at_end;
    json["live_bytes_at_end"] = raw(summary.live_bytes_at_end);
    json["duration_ns"] = summary.duration;
    return dump(json);
}

std::string strategies_json(std::span<const StrategyInfo> strategies) {
    Json json = versioned_object();
    json["strategies"] = Json::array();
    json["gpu_strategies"] = Json::array();
    for (const StrategyInfo& info : strategies) {
        // Apart, so that a script can run all of the first list anywhere.
        Json& entry = json[info.needs_gpu ? "gpu_strategies" : "strategies"].emplace_back();
        entry["name"] = info.name;
        entry["models"] = text_or_null(info.models);
        entry["summary"] = info.summary;
        entry["ranked"] = info.is_ranked;
        entry["parameters"] = list_of(info.parameters, parameter_json);
    }
    return dump(json);
}

} // namespace allocsim
