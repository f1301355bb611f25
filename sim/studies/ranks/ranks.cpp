#include "sim/studies/ranks/ranks.hpp"

#include "sim/engine/parallel.hpp"

#include <mutex>

namespace allocsim {
namespace {

constexpr std::size_t kMostGaps = 5;

auto badness(const Rank& rank) {
    return std::tuple{!rank.serves, rank.has_finding, rank.ran_out, rank.footprint, rank.requested};
}

Rank rank_of(const Experiment& experiment, const Report& report) {
    const Program& program = *experiment.prepared.program;
    const bool is_recorded = report.fidelity && experiment.prepared.recorded.peak_reserved;
    const std::optional<Agreement>& agreement = report.audit.agreement;
    const Bytes baseline = experiment.trace().header.baseline;
    return {.name = experiment.name,
            .footprint = is_recorded ? experiment.prepared.recorded.peak_reserved.value_or(0_B)
                                     : saturating_add(report.highest_footprint(), baseline),
            .requested = saturating_add(experiment.prepared.summary.peak_requested, baseline),
            .serves = report.serves(),
            .has_finding = report.has_finding(),
            .ran_out = experiment.prepared.summary.fatal_request.has_value(),
            .violations = report.violation_count(),
            .leaks = report.audit.leak.has_value(),
            .mismatch = agreement && agreement->mismatch ? std::optional{agreement->mismatch->event} : std::nullopt,
            .failure = report.metrics.telling_oom(),
            .grows = program.growth.threatens(experiment.prepared.summary.peak_requested),
            .categories = program.peak_categories,
            .sites = program.peak_sites};
}

/// Keeps the experiment of the worst rank so far. Among equals that is the first, whichever thread ends first.
class WorstKeeper {
public:
    void offer(const Rank& rank, std::size_t file, Experiment& experiment) {
        const std::scoped_lock lock(mutex_);
        if (!experiment_ || std::pair{badness(rank), file_} > std::pair{badness_, file}) {
            badness_ = badness(rank);
            file_ = file;
            experiment_ = std::make_unique<Experiment>(std::move(experiment));
        }
    }

    Experiment& experiment() { return *experiment_; }

private:
    std::mutex mutex_;
    decltype(badness(Rank{})) badness_;
    std::size_t file_ = 0;
    std::unique_ptr<Experiment> experiment_;
};

std::size_t median_of(const std::vector<Rank>& ranks) {
    const auto sound = static_cast<std::size_t>(std::ranges::find(ranks, false, &Rank::is_bad) - ranks.begin());
    const std::size_t first = sound < ranks.size() ? sound : 0;
    return first + (ranks.size() - first) / 2;
}

void keep_widest(std::vector<RankGap>& gaps) {
    const auto width = [](const RankGap& gap) {
        return std::max(gap.worst, gap.median) - std::min(gap.worst, gap.median);
    };
    std::erase_if(gaps, [](const RankGap& gap) { return gap.worst == gap.median; });
    std::ranges::stable_sort(gaps, std::greater{}, width);
    gaps.resize(std::min(gaps.size(), kMostGaps));
}

std::vector<RankGap> site_gaps(const Rank& worst, const Rank& median) {
    std::map<std::string, RankGap> by_site;
    for (const auto& [site, bytes] : worst.sites) {
        by_site[site].worst = bytes;
    }
    for (const auto& [site, bytes] : median.sites) {
        by_site[site].median = bytes;
    }
    std::vector<RankGap> gaps;
    gaps.reserve(by_site.size());
    for (const auto& [site, gap] : by_site) {
        gaps.push_back({site, gap.worst, gap.median});
    }
    keep_widest(gaps);
    return gaps;
}

std::vector<RankGap> category_gaps(const Rank& worst, const Rank& median) {
    std::vector<RankGap> gaps;
    for (const Category category : kCategories) {
        if (worst.categories && median.categories) {
            gaps.push_back(
                {std::string(category_name(category)), (*worst.categories)[category], (*median.categories)[category]});
        }
    }
    keep_widest(gaps);
    return gaps;
}

/// What one file gave.
struct FileOutcome {
    std::vector<Rank> ranks;
    std::vector<Notice> notices;
};

} // namespace

Ranks study(const RanksRequest& request, const Listener& listener) {
    const RunConditions& conditions = request.each.conditions;
    if (conditions.backend.kind != BackendKind::Model) {
        throw InputError("a real heap runs one trace at a time; give one file");
    }
    JobFiles files(request.sources);
    ReplayRequest plain{.source = {},
                        .conditions = conditions,
                        .strategy = request.each.strategy,
                        .against = request.each.against,
                        .any_refusal = request.each.any_refusal};
    plain.conditions.jobs = 1;
    std::vector<FileOutcome> outcomes(files.size());
    WorstKeeper worst;
    {
        const Progress progress = listener.begin("replaying");
        std::atomic<std::uint64_t> done = 0;
        const auto replay_file = [&](std::size_t file) {
            FileOutcome& outcome = outcomes[file];
            const Listener own{.warn = [&outcome](const Notice& notice) { outcome.notices.push_back(notice); }};
            for (Experiment& experiment :
                 experiments_on_every_gpu(files.source(file), plain.conditions, own, files.size() > 1)) {
                const Report report = run_replay(experiment, plain, own);
                Rank& rank = outcome.ranks.emplace_back(rank_of(experiment, report));
                rank.description = request.describe ? request.describe(rank.name, experiment.prepared, report) : "";
                worst.offer(rank, file, experiment);
            }
        };
        const std::size_t jobs = plain.strategy ? jobs_for(*plain.strategy, conditions.jobs) : conditions.jobs;
        parallel_for(files.size(), plain.against ? jobs_for(*plain.against, jobs) : jobs, [&](std::size_t file) {
            files.attempt(file, [&] { replay_file(file); });
            if (progress) {
                progress(++done, files.size());
            }
        });
    }
    const Listener quieter = files.without_repeats(listener);
    std::vector<Rank> ranks;
    for (FileOutcome& outcome : outcomes) {
        std::ranges::for_each(outcome.notices, quieter.warn);
        std::ranges::move(outcome.ranks, std::back_inserter(ranks));
    }
    std::vector<UnreadableRank> unreadable = files.settle(listener);
    std::ranges::stable_sort(ranks, std::greater{}, badness);
    const std::size_t median = median_of(ranks);
    std::vector<RankGap> by_category = category_gaps(ranks.front(), ranks[median]);
    std::vector<RankGap> by_site = site_gaps(ranks.front(), ranks[median]);
    Report report = run_replay(worst.experiment(), request.each, listener);
    return {std::move(ranks),       std::move(unreadable), median,
            std::move(by_category), std::move(by_site),    {std::move(worst.experiment().prepared), std::move(report)}};
}

} // namespace allocsim
