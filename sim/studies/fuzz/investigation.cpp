#include "sim/studies/fuzz/investigation.hpp"

#include "sim/studies/fuzz/word_source.hpp"

namespace allocsim {
namespace {

// Effort is counted in events, and not timed, so that the result is the same on any machine.
constexpr std::uint64_t kShrinkingEffort = 20'000'000;
constexpr std::uint64_t kEffortOfAProcess = 1'000;
constexpr std::uint64_t kEffortOfAHang = 50'000;
/// Each event of a linear strategy costs as much again for so many live blocks.
constexpr std::uint64_t kBlocksWalkedForAnEvent = 100;

std::uint64_t mean_live_blocks(const Draft& draft) {
    std::uint64_t live = 0;
    std::uint64_t sum = 0;
    for (const DraftEvent& event : draft) {
        live = live + (event.op == Op::Alloc ? 1 : 0) - (event.op == Op::Free ? 1 : 0);
        sum += live;
    }
    return sum / std::max<std::size_t>(draft.size(), 1);
}

Counterexample shrunk(const Target& target, const CampaignOptions& options, const RunSource& source, std::uint64_t run,
                      const Counterexample& original, const Checks& checks) {
    const Prober prober(target, checks, options.timeout, original.failure);
    const bool is_linear = source.gauge && source.gauge->is_linear;
    std::uint64_t effort = kShrinkingEffort;
    const Oracle oracle = [&](const Trial& trial) -> std::optional<Failure> {
        const Pinned& pinned = options.pinned;
        if (pinned.capacity.value_or(trial.device.capacity) != trial.device.capacity ||
            pinned.page_size.value_or(trial.device.page_size) != trial.device.page_size || trial.draft.empty()) {
            return std::nullopt;
        }
        const std::optional<Failure> failure = prober.probe(trial);
        const std::uint64_t walks =
            is_linear ? trial.draft.size() * mean_live_blocks(trial.draft) / kBlocksWalkedForAnEvent : 0;
        const bool hangs = failure && failure->kind == FailureKind::Hang;
        effort -= std::min(effort, kEffortOfAProcess + walks + (hangs ? kEffortOfAHang : 0));
        return failure;
    };
    Counterexample example = original;
    if (source.is_made_of_words(run)) {
        shrink_words(options.seed, run, [&](const TrialWords& words) {
            Trial trial = decode_trial(words, target, options.pinned);
            const std::optional<Failure> failure = oracle(trial);
            if (failure) {
                example = {std::move(trial), *failure};
            }
            return failure.has_value();
        });
    }
    example = shrink(std::move(example), oracle, Freedom::EventsAndConditions, effort);
    return prober.confirms(example) ? example : original;
}

} // namespace

FuzzFailure investigate(const Target& target, const CampaignOptions& options, const RunSource& source,
                        std::uint64_t first_run, std::uint64_t failed_run, const Failure& seen) {
    // One run is what `replay` makes; damage may take a few more, in other arrangements, to be felt.
    for (const Checks checks : {Checks{.repeats = 0}, Checks{.repeats = 3}}) {
        const Prober prober(target, checks, options.timeout, seen);
        for (std::uint64_t run = failed_run + 1; run-- > first_run;) {
            Trial trial = source.trial_for(run);

            if (const std::optional<Failure> failure = prober.probe(trial)) {
                const std::size_t length = trial.draft.size();
                return {shrunk(target, options, source, run, {std::move(trial), *failure}, checks), run, length};
            }
        }
    }
    Trial trial = source.trial_for(failed_run);
    const std::size_t length = trial.draft.size();
    return {{std::move(trial), seen}, failed_run, length, false};
}

} // namespace allocsim
