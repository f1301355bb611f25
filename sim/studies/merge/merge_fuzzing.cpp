#include "sim/studies/merge/merge_fuzzing.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/studies/fuzz/finding.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace allocsim::regress {
namespace {

constexpr std::array<const char*, 3> kFuzzCounts{"runs", "skipped", "events"};

struct FuzzShard {
    ShardStamp stamp;
    std::uint64_t seed = 0;
    /// An object for each strategy.
    std::vector<Json> results{};
    /// For each strategy: what is said of its failure; empty if it has none.
    std::vector<std::string> failures{};
    std::string failing_trace{};
};

std::string failure_lines(const JsonValue& failure, const Shard& shard) {
    std::vector<std::string> args;
    for (const JsonValue& word : failure.at("args")) {
        args.emplace_back(word.as_string());
    }
    return fmt::format("{} in run {}, of shard {}: {}\n  {}", printable(failure.at("kind").as_string()),
                       failure.at("run").as_unsigned(), shard.text(), printable(failure.at("detail").as_string()),
                       replay_command_line("FILE", args));
}

FuzzShard read_fuzz_shard(const JsonValue& root) {
    const JsonValue* stamp = root.find("shard");
    if (stamp == nullptr || root.find("seed") == nullptr) {
        throw InputError("this is no shard of the same kind as the others; make shards with allocsim sweep --shard K/N "
                         "-o FILE, or allocsim fuzz --shard K/N --json");
    }
    check_version("fuzz shard", root.at("schema").as_unsigned(), kSchema);
    FuzzShard shard{ShardStamp::read(*stamp), root.at("seed").as_unsigned()};
    for (const JsonValue& result : root.at("results").as_list_of_objects()) {
        Json& json = shard.results.emplace_back(Json::parse(result.source, nullptr, false));
        if (json.is_discarded()) {
            result.refuse("has a number out of range; fuzz again");
        }
        json["strategy"] = result.at("strategy").as_string();
        for (const char* key : kFuzzCounts) {
            json[key] = result.at(key).as_unsigned();
        }
        const JsonValue* failure = result.find("failure");
        shard.failures.push_back(failure != nullptr ? failure_lines(*failure, shard.stamp.shard) : "");
        if (failure != nullptr) {
            shard.failing_trace = stamp->at("failing_trace").as_string();
        }
    }
    return shard;
}

std::uint64_t count_in(const Json& result, const char* key) { return result.at(key).get<std::uint64_t>(); }

/// The shards are consecutive runs, and an unsharded campaign ends at its first failure. So the first shard that
/// failed wins, and those after it do not count.
Json merge_strategy(std::span<const FuzzShard* const> shards, std::size_t strategy, MergedFuzz& merged) {
    Json total = shards[0]->results[strategy];
    const FuzzShard* last = shards[0];
    for (const FuzzShard* shard : shards.subspan(1)) {
        if (!last->failures[strategy].empty()) {
            break;
        }
        last = shard;
        const Json& result = shard->results[strategy];
        for (const char* key : kFuzzCounts) {
            total[key] = saturate(Uint128{count_in(total, key)} + count_in(result, key));
        }
        total["failure"] = result.value("failure", Json());
    }
    const std::string& failure = last->failures[strategy];
    const std::uint64_t runs = count_in(total, "runs");
    merged.text +=
        fmt::format("{}: {}\n", printable(total["strategy"].get<std::string>()),
                    !failure.empty() ? failure
                                     : fmt::format("no failure in {} of {}",
                                                   count_of(runs - std::min(runs, count_in(total, "skipped")), "run"),
                                                   count_of(count_in(total, "events"), "event")));
    // No shard has a failure for an earlier strategy, so this one is also its shard's first.
    if (!failure.empty() && merged.failing_trace.empty()) {
        merged.failing_trace = last->failing_trace;
    }
    return total;
}

} // namespace

MergedFuzz merge_fuzzing(const std::deque<JsonFile>& files) {
    std::vector<FuzzShard> shards;
    std::vector<StampedFile> stamps;
    for (const JsonFile& file : files) {
        shards.push_back(at_place(file.name(), [&] { return read_fuzz_shard(file.root()); }));
        stamps.push_back({file.name(), shards.back().stamp});
    }
    std::vector<const FuzzShard*> ordered;
    for (const std::size_t position : order_shards(stamps, "-s, --seed, --runs and other options")) {
        ordered.push_back(&shards[position]);
        if (shards[position].results.size() != shards[0].results.size()) {
            throw InputError(fmt::format("{} and {} do not have the same strategies, so one was edited; fuzz again",
                                         stamps[0].name, stamps[position].name));
        }
    }
    MergedFuzz merged;
    Json results = Json::array();
    for (std::size_t strategy = 0; strategy < shards[0].results.size(); ++strategy) {
        results.push_back(merge_strategy(ordered, strategy, merged));
    }
    merged.json = dump(fuzz_totals(std::move(results), shards[0].seed));
    return merged;
}

} // namespace allocsim::regress
