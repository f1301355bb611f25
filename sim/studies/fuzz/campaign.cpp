#include "sim/studies/fuzz/campaign.hpp"

#include "sim/studies/fuzz/isolation.hpp"
#include "sim/studies/fuzz/word_source.hpp"
#include "traces/base/errors.hpp"

#include <atomic>
#include <deque>

namespace allocsim {
namespace {

// The runs go in batches, of sizes that do not depend on the number of workers.
constexpr std::uint64_t kFirstBatch = 128;
constexpr std::uint64_t kLargestBatch = 4096;

struct RunRecord {
    enum class Outcome : std::uint8_t { NotRun, Passed, Skipped, Failed };

    Outcome outcome = Outcome::NotRun;
    std::uint32_t events = 0;
};

struct WorkerRecord {
    /// Within the batch.
    std::uint64_t run = 0;
    std::optional<Failure> failure;
};

struct BatchState {
    std::atomic<std::uint64_t> next = 0;
    /// Once a run has failed no later one is begun; those begun are finished, so the first failure is always found.
    std::atomic<bool> has_failed = false;
};

class Campaigner {
public:
    Campaigner(const Target& target, const CampaignOptions& options)
        : options_(options), campaign_{target}, first_run_(options.shard.begin(options.runs)),
          planned_runs_(options.shard.end(options.runs) - first_run_) {}

    Campaign run(const Progress& progress) && {
        for (std::uint64_t size = kFirstBatch; !is_over(); size = std::min(2 * size, kLargestBatch)) {
            run_batch(std::min(size, planned_runs_ - campaign_.runs));
            require_a_start();
            if (progress) {
                progress(permille_done(), 1000);
            }
        }
        return std::move(campaign_);
    }

private:
    /// Once many runs, or all, have been skipped, this throws the reason.
    void require_a_start() {
        if (is_known_to_start_ || campaign_.skipped < campaign_.runs || campaign_.failure ||
            (campaign_.runs < kLargestBatch && !is_over())) {
            return;
        }
        if (options_.shard.count == 1) {
            const Trial trial = trial_for(0);
            examine_isolated(campaign_.target, trial, {}, limit_for(trial));
        } else {
            // A shard may be merely unlucky, so the runs that an unsharded campaign begins with decide.
            CampaignOptions opening = options_;
            opening.shard = {};
            opening.runs = std::min(opening.runs, 2 * kLargestBatch - kFirstBatch);
            fuzz(campaign_.target, opening);
        }
        is_known_to_start_ = true;
    }

    [[nodiscard]] bool is_late() const { return options_.duration && time_since(start_) >= *options_.duration; }

    [[nodiscard]] bool is_over() const {
        return campaign_.failure || campaign_.runs >= planned_runs_ || campaign_.events >= options_.events ||
               (campaign_.runs > 0 && is_late());
    }

    [[nodiscard]] std::uint64_t permille_done() const {
        const auto share = [](std::uint64_t part, std::uint64_t whole) {
            return saturate(Uint128{part} * 1000 / whole);
        };
        return std::max({share(campaign_.runs, planned_runs_), share(campaign_.events, options_.events),
                         share(raw(time_since(start_)), raw(options_.duration.value_or(Nanos{kMaxUint64})))});
    }

    [[nodiscard]] Trial trial_for(std::uint64_t run) const {
        Trial trial;
        with_words(options_.seed, run,
                   [&](const TrialWords& words) { trial = decode_trial(words, campaign_.target, options_.pinned); });
        return trial;
    }

    [[nodiscard]] TimeLimit limit_for(const Trial& trial) const {
        return TimeLimit::for_trial(options_.timeout, trial.draft.size());
    }

    void work(BatchState& state, std::span<RunRecord> records, WorkerRecord& own) const {
        while (!state.has_failed && (state.next == 0 || !is_late())) {
            own.run = state.next++;
            if (own.run >= records.size()) {
                return;
            }
            const Trial trial = trial_for(first_run_ + campaign_.runs + own.run);
            // So it stands, if the process ends now.
            RunRecord& record =
                records[own.run] = {RunRecord::Outcome::Failed, static_cast<std::uint32_t>(trial.draft.size())};
            limit_time(limit_for(trial));
            try {
                own.failure = examine(campaign_.target, trial, {});
            } catch (const InputError&) {
                record = {RunRecord::Outcome::Skipped, 0};
                continue;
            }
            if (own.failure) {
                state.has_failed = true;
                return;
            }
            record.outcome = RunRecord::Outcome::Passed;
        }
    }

    void run_batch(std::uint64_t size) {
        const std::size_t jobs = std::min<std::size_t>(options_.jobs, size);
        const Shared<BatchState> state;
        const Shared<RunRecord> records(size);
        const Shared<WorkerRecord> workers(jobs);
        std::deque<Child> children;
        for (std::size_t job = 0; job < jobs; ++job) {
            children.emplace_back([&] { work(state[0], {&records[0], size}, workers[job]); });
        }
        const WorkerRecord* first = nullptr;
        for (std::size_t job = 0; job < jobs; ++job) {
            if (const std::optional<Failure> death = children[job].wait()) {
                state->has_failed = true;
                workers[job].failure = death;
            }
            first = workers[job].failure && (first == nullptr || workers[job].run < first->run) ? &workers[job] : first;
        }
        const std::uint64_t first_run = first_run_ + campaign_.runs;
        for (const RunRecord& record :
             std::span(&records[0], first != nullptr ? std::min(first->run + 1, size) : size)) {
            campaign_.runs += record.outcome != RunRecord::Outcome::NotRun ? 1U : 0U;
            campaign_.skipped += record.outcome == RunRecord::Outcome::Skipped ? 1U : 0U;
            campaign_.events += record.events;
        }
        if (first != nullptr && first->failure) {
            campaign_.failure = investigate(first_run, first_run + first->run, *first->failure);
        }
    }

    /// A run that damages the host's memory may only bring down a later one, so the batch's earlier runs are suspects
    /// too.
    [[nodiscard]] FuzzFailure investigate(std::uint64_t first_run, std::uint64_t failed_run,
                                          const Failure& seen) const {
        // One run is what `replay` makes; such damage may take a few more, in other arrangements, to be felt.
        for (const Checks checks : {Checks{.repeats = 0}, Checks{.repeats = 3}}) {
            const Prober prober(campaign_.target, checks, options_.timeout, seen);
            for (std::uint64_t run = failed_run + 1; run-- > first_run;) {
                Trial trial = trial_for(run);
                if (const std::optional<Failure> failure = prober.probe(trial)) {
                    const std::size_t length = trial.draft.size();
                    return {shrunk(run, {std::move(trial), *failure}, checks), run, length};
                }
            }
        }
        Trial trial = trial_for(failed_run);
        const std::size_t length = trial.draft.size();
        return {{std::move(trial), seen}, failed_run, length, false};
    }

    [[nodiscard]] Counterexample shrunk(std::uint64_t run, const Counterexample& original, const Checks& checks) const {
        const Prober prober(campaign_.target, checks, options_.timeout, original.failure);
        const Oracle oracle = [&](const Trial& trial) {
            const Pinned& pinned = options_.pinned;
            const bool keeps_pins = pinned.capacity.value_or(trial.device.capacity) == trial.device.capacity &&
                                    pinned.page_size.value_or(trial.device.page_size) == trial.device.page_size;
            return keeps_pins && !trial.draft.empty() ? prober.probe(trial) : std::nullopt;
        };
        Counterexample example = original;
        shrink_words(options_.seed, run, [&](const TrialWords& words) {
            Trial trial = decode_trial(words, campaign_.target, options_.pinned);
            const std::optional<Failure> failure = oracle(trial);
            if (failure) {
                example = {std::move(trial), *failure};
            }
            return failure.has_value();
        });
        std::uint64_t effort = kMaxUint64;
        example = shrink(std::move(example), oracle, Freedom::EventsAndConditions, effort);
        return prober.confirms(example) ? example : original;
    }

    const CampaignOptions& options_;
    Campaign campaign_;
    std::uint64_t first_run_;
    std::uint64_t planned_runs_;
    bool is_known_to_start_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace

Campaign fuzz(const Target& target, const CampaignOptions& options, const Progress& progress) {
    return Campaigner(target, options).run(progress);
}

} // namespace allocsim
