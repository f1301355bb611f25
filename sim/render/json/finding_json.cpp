#include "sim/render/json/json_parts.hpp"
#include "sim/studies/fuzz/finding.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {
namespace {

Json finding_json(const Finding& finding, std::size_t events_before) {
    Json json;
    json["kind"] = finding.failure.name();
    json["args"] = finding.args;
    json["against_args"] = finding.against_args.empty() ? Json() : Json(finding.against_args);
    json["event"] = finding.failure.event ? Json(*finding.failure.event) : Json();
    json["detail"] = finding.failure.detail.data();
    json["events"] = finding.trace.events.size();
    json["events_before"] = events_before;
    return json;
}

Json result_json(const FuzzResult& result) {
    const Campaign& campaign = result.campaign;
    Json json;
    json["strategy"] = campaign.target.strategy.as_written();
    json["against"] = campaign.target.against ? Json(campaign.target.against->as_written()) : Json();
    json["runs"] = campaign.runs;
    json["skipped"] = campaign.skipped;
    json["events"] = campaign.events;
    Json& failure = json["failure"];
    if (campaign.failure && result.finding) {
        failure = finding_json(*result.finding, campaign.failure->events_before_shrinking);
        failure["run"] = campaign.failure->run;
        failure["reproducible"] = campaign.failure->is_reproducible;
        for (const std::string& line : event_lines(result.finding->trace)) {
            failure["trace"].push_back(Json::parse(line));
        }
    }
    return json;
}

} // namespace

Json fuzz_totals(Json results, std::uint64_t seed) {
    Json first_failure;
    std::uint64_t runs = 0;
    std::uint64_t events = 0;
    for (Json& result : results) {
        first_failure = first_failure.is_null() ? result["failure"] : first_failure;
        runs += result["runs"].get<std::uint64_t>();
        events += result["events"].get<std::uint64_t>();
    }
    Json json;
    json["schema"] = kSchema;
    json["seed"] = seed;
    json["runs"] = runs;
    json["events"] = events;
    json["failure"] = first_failure;
    json["results"] = std::move(results);
    return json;
}

std::string fuzz_json(std::span<const FuzzResult> results, std::uint64_t seed,
                      const std::optional<regress::ShardStamp>& stamp) {
    Json all = Json::array();
    const Finding* first = nullptr;
    for (const FuzzResult& result : results) {
        all.push_back(result_json(result));
        first = first == nullptr && result.finding ? &*result.finding : first;
    }
    Json json = fuzz_totals(std::move(all), seed);
    if (stamp) {
        json["shard"] = stamp->json();
        json["shard"]["failing_trace"] = first != nullptr ? Json(jsonl_text(first->trace)) : Json();
    }
    return dump(json);
}

std::string shrink_json(const Finding& finding, std::size_t events_before) {
    Json json;
    json["schema"] = kSchema;
    json["failure"] = finding_json(finding, events_before);
    return dump(json);
}

} // namespace allocsim
