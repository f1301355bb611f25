#include "sim/studies/fuzz/campaign.hpp"

#include "sim/studies/fuzz/investigation.hpp"
#include "sim/studies/fuzz/isolation.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <atomic>
#include <deque>
#include <fmt/format.h>

namespace allocsim {
namespace {

// The runs go in batches, of sizes that do not depend on the number of workers.
constexpr std::uint64_t kFirstBatch = 128;
constexpr std::uint64_t kLargestBatch = 4096;
/// The first three batches.
constexpr std::uint64_t kTellingRuns = 7 * kFirstBatch;
/// A batch builds on what those before it discovered.
constexpr std::uint64_t kLargestGuidedBatch = 256;

struct RunRecord {
    enum class Outcome : std::uint8_t { NotRun, Passed, Skipped, Failed };

    Outcome outcome = Outcome::NotRun;
    std::uint64_t events = 0;
    Exercise exercise{};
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
        : options_(options), campaign_{target}, source_(target, options.seed, options.pinned, options.recordings),
          first_run_(options.shard.begin(options.runs)), planned_runs_(options.shard.end(options.runs) - first_run_) {}

    Campaign run(const Progress& progress) && {
        for (std::uint64_t size = kFirstBatch; !is_over();
             size = std::min(2 * size, source_.is_guided() ? kLargestGuidedBatch : kLargestBatch)) {
            run_batch(std::min(size, planned_runs_ - campaign_.runs));
            require_a_grant();
            if (progress) {
                progress(permille_done(), 1000);
            }
        }
        // Any other failure matters more. Of shards the last reports it, as the end of the whole campaign.
        if (!campaign_.failure && options_.shard.end(options_.runs) == options_.runs) {
            gauge_for_runs_before(next_run());
            if (source_.gauge && source_.gauge->slowness) {
                fail_as_a_whole(*source_.gauge->slowness);
            }
        }
        campaign_.is_guided = source_.is_guided();
        return std::move(campaign_);
    }

private:
    [[nodiscard]] std::uint64_t next_run() const { return first_run_ + campaign_.runs; }

    void gauge_for_runs_before(std::uint64_t run) {
        if (!source_.gauge && RunSource::ages_before(run)) {
            source_.gauge = gauge_target(campaign_.target, options_.pinned, options_.timeout);
        }
    }

    void fail_as_a_whole(const Counterexample& example) {
        campaign_.failure = {example, std::max<std::uint64_t>(next_run(), 1) - 1, example.trial.draft.size()};
    }

    /// Once many runs, or all, have had no block, this fails the strategy, or throws the reason why it cannot start.
    void require_a_grant() {
        if (is_known_to_grant_ || campaign_.exercise.most_live_blocks > 0 || campaign_.failure ||
            (campaign_.runs < kTellingRuns && !is_over())) {
            return;
        }
        if (first_run_ > 0 || campaign_.runs < kTellingRuns) {
            // A few runs may be merely unlucky, so those that any campaign begins with decide.
            CampaignOptions opening = options_;
            opening.shard = {};
            opening.runs = kTellingRuns;
            opening.events = kMaxUint64;
            opening.duration.reset();
            if (const std::optional<FuzzFailure> failure = fuzz(campaign_.target, opening).failure;
                failure && failure->smallest.failure.kind == FailureKind::Vacuous) {
                fail_as_a_whole(failure->smallest);
            }
            is_known_to_grant_ = true;
            return;
        }
        if (campaign_.skipped == campaign_.runs) {
            examine_isolated(campaign_.target, source_.trial_for(0), {}, TimeLimit::of(options_.timeout));
        }
        Trial trial;
        trial.device.capacity = options_.pinned.capacity.value_or(std::min(1_GiB, campaign_.target.largest_capacity()));
        trial.device.page_size = options_.pinned.page_size.value_or(1_B);
        trial.draft = {{.op = Op::Alloc, .size = std::min(4_KiB, trial.device.capacity)}};
        fail_as_a_whole(
            {std::move(trial), Failure::of(FailureKind::Vacuous, std::nullopt,
                                           fmt::format("none of {} got any memory",
                                                       count_of(campaign_.exercise.requests(), "request")))});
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

    void work(BatchState& state, std::span<RunRecord> records, std::span<Discoveries> found, WorkerRecord& own) {
        while (!state.has_failed && (state.next == 0 || !is_late())) {
            own.run = state.next++;
            if (own.run >= records.size()) {
                return;
            }
            const std::uint64_t run = next_run() + own.run;
            const Trial trial = source_.trial_for(run);
            // So it stands, if the process ends now.
            RunRecord& record = records[own.run] = {RunRecord::Outcome::Failed, trial.draft.size()};
            const bool is_costly = !source_.is_short(run) && source_.gauge && source_.gauge->is_linear;
            std::optional<Coverage::Watch> watch;
            if (!found.empty() && source_.is_short(run)) {
                watch.emplace(source_.coverage, found[own.run]);
            }
            try {
                own.failure = examine_as_child(campaign_.target, trial, {.repeats = is_costly ? 0U : 1U},
                                               TimeLimit::of(options_.timeout), &record.exercise);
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
        const std::uint64_t first_run = next_run();
        gauge_for_runs_before(first_run + size);
        const bool has_plugin = campaign_.target.has_plugin();
        // The first batch shows whether there is coverage to follow.
        const bool listens = has_plugin && (campaign_.runs == 0 || source_.is_guided());
        const Shared<Discoveries> discoveries(listens ? size : 1);
        const std::span found(&discoveries[0], listens ? size : 0);
        const std::size_t jobs = std::min<std::size_t>(options_.jobs, size);
        const Shared<BatchState> state;
        const Shared<RunRecord> records(size);
        const Shared<WorkerRecord> workers(jobs);
        std::deque<Child> children;
        for (std::size_t job = 0; job < jobs; ++job) {
            children.emplace_back([&] { work(state[0], {&records[0], size}, found, workers[job]); },
                                  has_plugin ? ExitHandlers::Run : ExitHandlers::Skip);
        }
        const WorkerRecord* first = nullptr;
        for (std::size_t job = 0; job < jobs; ++job) {
            if (const std::optional<Failure> death = children[job].wait()) {
                state->has_failed = true;
                workers[job].failure = death;
            }
            first = workers[job].failure && (first == nullptr || workers[job].run < first->run) ? &workers[job] : first;
        }

        for (const RunRecord& record :
             std::span(&records[0], first != nullptr ? std::min(first->run + 1, size) : size)) {
            campaign_.runs += record.outcome != RunRecord::Outcome::NotRun ? 1U : 0U;
            campaign_.skipped += record.outcome == RunRecord::Outcome::Skipped ? 1U : 0U;
            campaign_.events += record.events;
            campaign_.exercise.add(record.exercise);
        }
        if (first != nullptr && first->failure) {
            campaign_.failure =
                investigate(campaign_.target, options_, source_, first_run, first_run + first->run, *first->failure);
        } else {
            source_.learn(first_run, found);
        }
    }

    const CampaignOptions& options_;
    Campaign campaign_;
    RunSource source_;
    std::uint64_t first_run_;
    std::uint64_t planned_runs_;
    bool is_known_to_grant_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace

Campaign fuzz(const Target& target, const CampaignOptions& options, const Progress& progress) {
    return Campaigner(target, options).run(progress);
}

} // namespace allocsim
