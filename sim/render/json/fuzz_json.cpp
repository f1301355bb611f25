#include "sim/render/fuzz.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/reproduction.hpp"

namespace allocsim {
namespace {

static_assert(kFuzzShardSchema == kSchema);

Json finding_json(const Finding& finding, std::size_t events_before) {
    return {{"kind", finding.failure.name()},
            {"args", replay_args(finding, finding.target.strategy)},
            {"against_args", finding.target.against ? Json(replay_args(finding, *finding.target.against)) : Json()},
            {"event", or_null(finding.failure.event)},
            {"detail", finding.failure.detail.data()},
            {"events", finding.trace.events.size()},
            {"events_before", events_before}};
}

Json failure_json(const FuzzResult& result) {
    const std::optional<FuzzFailure>& failure = result.campaign.failure;
    if (!failure || !result.finding) {
        return {};
    }
    Json json = finding_json(*result.finding, failure->events_before_shrinking);
    json["run"] = failure->run;
    json["reproducible"] = failure->is_reproducible;
    JsonDocument document;
    for (const std::string& line : event_lines(result.finding->trace)) {
        json["trace"].push_back(copy_of(document.parse(line)));
    }
    return json;
}

Json empty_totals(std::uint64_t seed) {
    return {{"schema", kSchema}, {"seed", seed},       {"runs", 0},
            {"events", 0},       {"failure", nullptr}, {"results", Json::array()}};
}

Json exercise_json(const std::optional<Exercise>& exercise) {
    Json json;
    for (const auto& [key, member] : std::span(kExerciseKeys).first(exercise ? kExerciseKeys.size() : 0)) {
        json[std::string(key)] = exercise.value_or(Exercise{}).*member;
    }
    return json;
}

void add_campaign(Json& totals, const StoredCampaign& campaign, const Json& failure) {
    totals["runs"] = totals["runs"].get<std::uint64_t>() + campaign.runs;
    totals["events"] = totals["events"].get<std::uint64_t>() + campaign.events;
    if (totals["failure"].is_null()) {
        totals["failure"] = failure;
    }
    totals["results"].push_back({{"strategy", campaign.strategy},
                                 {"against", text_or_null(campaign.against)},
                                 {"runs", campaign.runs},
                                 {"skipped", campaign.skipped},
                                 {"events", campaign.events},
                                 {"exercised", exercise_json(campaign.exercise)},
                                 {"guided", campaign.is_guided},
                                 {"failure", failure}});
}

} // namespace

std::string fuzz_json(const Fuzzing& fuzzing, bool is_shard) {
    Json json = empty_totals(fuzzing.seed);
    const Trace* first = nullptr;
    for (const FuzzResult& result : fuzzing.results) {
        first = first == nullptr && result.finding ? &result.finding->trace : first;
        const auto& [target, runs, skipped, events, exercise, is_guided, failure] = result.campaign;
        add_campaign(json,
                     {target.strategy.as_written(), target.against ? target.against->as_written() : "", runs, skipped,
                      events, exercise, is_guided},
                     failure_json(result));
    }
    if (is_shard) {
        json["shard"] = shard_json(fuzzing.stamp);
        json["shard"]["failing_trace"] = first != nullptr ? Json(jsonl_text(*first)) : Json();
    }
    return dump(json);
}

std::string merged_fuzz_json(const StoredFuzzing& fuzzing) {
    Json json = empty_totals(fuzzing.seed);
    for (const StoredCampaign& campaign : fuzzing.campaigns) {
        add_campaign(json, campaign, campaign.failure ? copy_of(*campaign.failure->json) : Json());
    }
    return dump(json);
}

std::string shrink_json(const Shrunk& shrunk) {
    return dump({{"schema", kSchema}, {"failure", finding_json(shrunk.finding, shrunk.events_before)}});
}

} // namespace allocsim
