#include "sim/studies/merge/merge_fuzzing.hpp"

#include "sim/studies/shared/notice.hpp"
#include "traces/formats/shared/header_line.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

StoredFailure read_failure(const JsonValue& json, const Shard& shard) {
    std::vector<std::string> args;
    for (const JsonValue& word : json.at("args")) {
        args.emplace_back(word.as_string());
    }
    return {shard,
            json.at("run").as_unsigned(),
            std::string(json.at("kind").as_string()),
            std::string(json.at("detail").as_string()),
            std::move(args),
            &json};
}

StoredFuzzing read_fuzzing(const JsonValue& root, const Shard& shard) {
    StoredFuzzing fuzzing{root.at("seed").as_unsigned()};
    for (const JsonValue& json : root.at("results").as_list_of_objects()) {
        fuzzing.campaigns.push_back({std::string(json.at("strategy").as_string()), optional_text(json, "against"),
                                     json.at("runs").as_unsigned(), json.at("skipped").as_unsigned(),
                                     json.at("events").as_unsigned()});
        if (const JsonValue* exercised = json.find("exercised")) {
            Exercise& exercise = fuzzing.campaigns.back().exercise.emplace();
            for (const auto& [key, member] : kExerciseKeys) {
                exercise.*member = exercised->at(key).as_unsigned();
            }
            fuzzing.campaigns.back().is_guided = json.at("guided").as_boolean();
        }
        if (const JsonValue* failure = json.find("failure")) {
            fuzzing.campaigns.back().failure = read_failure(*failure, shard);
            fuzzing.failing_trace = root.at("shard").at("failing_trace").as_string();
        }
    }
    return fuzzing;
}

/// The shards are consecutive runs, and an unsharded campaign ends at its first failure. So the first shard that
/// failed wins, and those after it do not count.
void add_campaign(StoredFuzzing& merged, std::span<const StoredFuzzing* const> shards, std::size_t strategy) {
    const StoredFuzzing* last = shards[0];
    StoredCampaign& total = merged.campaigns.emplace_back(last->campaigns[strategy]);
    for (std::size_t next = 1; next < shards.size() && !total.failure; ++next) {
        last = shards[next];
        const StoredCampaign& part = last->campaigns[strategy];
        for (const auto count : {&StoredCampaign::runs, &StoredCampaign::skipped, &StoredCampaign::events}) {
            total.*count = saturate(Uint128{total.*count} + part.*count);
        }
        if (total.exercise && part.exercise) {
            total.exercise->add(*part.exercise);
        } else {
            total.exercise.reset();
        }
        total.failure = part.failure;
    }
    // No shard has a failure for an earlier strategy, so this one is also its shard's first.
    if (total.failure && merged.failing_trace.empty()) {
        merged.failing_trace = last->failing_trace;
    }
}

} // namespace

StoredFuzzing merge_fuzzing(const std::deque<JsonFile>& files) {
    std::vector<StoredFuzzing> shards;
    std::vector<StampedFile> stamps;
    for (const JsonFile& file : files) {
        const JsonValue& root = file.root();
        if (root.find("shard") == nullptr || root.find("seed") == nullptr) {
            throw Hinted<InputError>(file.name() + ": this is no shard of the same kind as the others",
                                     Hint::MakeShards);
        }
        at_place(file.name(), [&] {
            check_version("fuzz shard", root.at("schema").as_unsigned(), kFuzzShardSchema);
            stamps.push_back({file.name(), ShardStamp::read(root.at("shard"))});
            shards.push_back(read_fuzzing(root, stamps.back().stamp.shard));
        });
    }
    std::vector<const StoredFuzzing*> ordered;
    for (const std::size_t position : order_shards(stamps, "strategies, seed, runs and other options")) {
        ordered.push_back(&shards[position]);
        if (shards[position].campaigns.size() != shards[0].campaigns.size()) {
            throw InputError(fmt::format("{} and {} do not have the same strategies, so one was edited; fuzz again",
                                         stamps[0].name, stamps[position].name));
        }
    }
    StoredFuzzing merged{shards[0].seed};
    for (std::size_t strategy = 0; strategy < shards[0].campaigns.size(); ++strategy) {
        add_campaign(merged, ordered, strategy);
    }
    return merged;
}

} // namespace allocsim
