#include "sim/studies/fuzz/fuzz.hpp"
#include "sim/studies/shared/experiment.hpp"
#include "traces/base/random.hpp"

#include <algorithm>

namespace allocsim {
namespace {

/// Of all that decides the runs, so that the shards of one campaign have the same.
std::string fuzz_fingerprint(std::span<const Target> targets, const CampaignOptions& options) {
    const Pinned& pinned = options.pinned;
    std::vector<std::string> words;
    for (const std::uint64_t number : {options.seed, options.runs, raw(options.timeout),
                                       raw(pinned.capacity.value_or(0_B)), raw(pinned.page_size.value_or(0_B))}) {
        words.push_back(std::to_string(number));
    }
    words.emplace_back(pinned.parameters ? "no-vary" : "");
    for (const auto& [strategy, against, any_refusal] : targets) {
        if (any_refusal) {
            words.emplace_back("any-refusal");
        }
        words.insert(words.end(),
                     {strategy.as_written(), strategy.spelled_out(), against ? against->as_written() : ""});
    }
    for (const Trial& recording : options.recordings) {
        std::uint64_t sum = 0;
        for (const DraftEvent& event : recording.draft) {
            sum = Random(sum + raw(event.size) + event.block + event.queue).next();
        }
        words.push_back(std::to_string(sum));
    }
    return fingerprint(words);
}

Trial recording_of(const TraceSource& source, const Listener& listener) {
    Experiment experiment(source, {}, listener);
    experiment.prepared.ready_predictions();
    Trial recording{draft_of(experiment.trace()), {}, experiment.options.device};
    if (std::ranges::count(recording.draft, Op::Alloc, &DraftEvent::op) == 0) {
        throw InputError(source.name() + ": it has no requests to make runs from");
    }
    for (DraftEvent& event : recording.draft) {
        event.time = Nanos{};
    }
    return recording;
}

} // namespace

Fuzzing study(const FuzzRequest& request, const Listener& listener) {
    std::vector<Target> targets;
    targets.reserve(request.strategies.size());
    for (const StrategyChoice& strategy : request.strategies) {
        targets.push_back({strategy, request.against, request.any_refusal});
    }
    if (targets.empty()) {
        for (const StrategyInfo& info : built_in_strategies()) {
            targets.push_back({StrategyChoice(info.name), request.against, request.any_refusal});
        }
    }
    CampaignOptions options = request.options;
    std::vector<Trial> recordings;
    recordings.reserve(request.from.size());
    for (const TraceSource& source : request.from) {
        recordings.push_back(recording_of(source, listener));
    }
    options.recordings = recordings;
    if (options.duration) {
        options.duration = Nanos{std::max<std::uint64_t>(raw(*options.duration) / targets.size(), 1)};
    }
    Fuzzing fuzzing{options.seed, {options.shard, fuzz_fingerprint(targets, options)}};
    for (const Target& target : targets) {
        FuzzResult result{fuzz(target, options, listener.begin("fuzzing " + printable(target.strategy.info().name)))};
        if (result.campaign.failure) {
            result.finding.emplace(target, result.campaign.failure->smallest);
        }
        if (request.on_result) {
            request.on_result(result);
        }
        fuzzing.results.push_back(std::move(result));
    }
    return fuzzing;
}

} // namespace allocsim
