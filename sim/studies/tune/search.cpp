#include "sim/studies/tune/search.hpp"

#include "sim/engine/parallel.hpp"

#include <set>

namespace allocsim {
namespace {

/// A batch is judged by the front as it was before. Fixed, so that nothing depends on the number of threads.
constexpr std::size_t kSettingsAtOnce = 32;
constexpr std::uint64_t kMostCombinations = 5000;

std::pair<std::uint64_t, std::uint64_t> merit(const Expense& expense, Aim aim) {
    return aim == Aim::Footprint ? std::pair{raw(expense.footprint), raw(expense.time)}
                                 : std::pair{raw(expense.time), raw(expense.footprint)};
}

struct Contender {
    Setting setting;
    /// One for each case.
    std::vector<StrategyChoice> strategies;
    Expense expense{};
    Ending ending = Ending::Served;
};

class SettingSearch {
public:
    SettingSearch(std::span<const TuningCase> cases, const TuneOptions& options, Progress progress)
        : cases_(cases), options_(options), progress_(std::move(progress)), space_(cases, options.keys) {}

    /// Returns the winner's strategies, if there is one.
    std::vector<StrategyChoice> run(Tuning& tuning) {
        std::uint64_t events = 0;
        for (const TuningCase& one : cases_) {
            events += one.trace().events.size();
        }
        tuning.is_exhaustive = space_.size() <= kMostCombinations && space_.size() * events <= options_.effort;
        // The likely winners come first, so that the others are dropped early.
        try_all({space_.present(), space_.defaults()});
        try_all(space_.neighbours(space_.defaults()));
        try_all(space_.neighbours(space_.present()));
        if (tuning.is_exhaustive) {
            try_all(space_.all());
        } else {
            descend();
        }
        tuning.varied = space_.varied();
        tuning.tried = tried_;
        tuning.dropped = dropped_;
        std::ranges::sort(front_, {}, [&](const Contender& one) { return merit(one.expense, tuning.aim); });
        for (const Contender& one : front_) {
            tuning.front.push_back({one.strategies.front(), one.expense});
        }
        return front_.empty() ? std::vector<StrategyChoice>{} : front_.front().strategies;
    }

private:
    /// Tries the neighbours of the front, until it has no new ones.
    void descend() {
        if (front_.empty()) {
            try_around(space_.neighbours(space_.defaults()));
        }
        for (std::size_t known = 0; known < seen_.size() && tried_ < kMostCombinations;) {
            known = seen_.size();
            std::vector<Setting> settings;
            std::ranges::transform(front_, std::back_inserter(settings), &Contender::setting);
            try_around(settings);
        }
    }

    void try_around(const std::vector<Setting>& centres) {
        std::vector<Setting> settings;
        for (const Setting& centre : centres) {
            std::ranges::move(space_.neighbours(centre), std::back_inserter(settings));
        }
        try_all(settings);
    }

    void try_all(const std::vector<Setting>& settings) {
        std::vector<Contender> contenders;
        for (const Setting& setting : settings) {
            if (!seen_.insert(setting).second) {
                continue;
            }
            if (std::vector<StrategyChoice> strategies = space_.strategies(setting); !strategies.empty()) {
                contenders.push_back({setting, std::move(strategies)});
            }
        }
        for (std::span<Contender> rest = contenders; !rest.empty();) {
            const std::span<Contender> batch = rest.first(std::min(rest.size(), kSettingsAtOnce));
            rest = rest.subspan(batch.size());
            parallel_for(batch.size(), jobs_for(cases_.front().fixed, options_.jobs),
                         [&](std::size_t index) { race(batch[index]); });
            for (Contender& contender : batch) {
                admit(std::move(contender));
            }
            if (progress_) {
                progress_(seen_.size() - rest.size(), std::min(space_.size(), kMostCombinations));
            }
        }
    }

    [[nodiscard]] bool is_beaten(const Expense& expense) const {
        return std::ranges::any_of(front_, [&](const Contender& rival) { return rival.expense.beats(expense); });
    }

    void race(Contender& contender) const {
        // To take all of a device of unknown size is quick, but no advice.
        const auto give_up = [&](const Expense& so_far) {
            const bool takes_all = so_far.footprint == kUnknownCapacity && contender.setting != space_.present();
            return takes_all || is_beaten(contender.expense + so_far);
        };
        for (std::size_t index = 0; index < cases_.size() && contender.ending == Ending::Served; ++index) {
            const TuningCase& one = cases_[index];
            const Measurement result = measure(one.trace(), contender.strategies[index], one.options, give_up);
            contender.expense = contender.expense + result.expense;
            contender.ending = result.ending;
        }
    }

    /// To change nothing is simplest. Then come the fewest keys, and then the values in their order.
    [[nodiscard]] auto complexity(const Contender& contender) const {
        const Setting& setting = contender.setting;
        return std::tuple{contender.strategies.front().spelled_out() != cases_.front().baseline.spelled_out(),
                          std::ranges::count_if(setting, [](std::size_t value) { return value > 0; }),
                          Setting(setting.rbegin(), setting.rend())};
    }

    void admit(Contender contender) {
        ++tried_;
        dropped_ += contender.ending == Ending::GivenUp ? 1U : 0U;
        if (contender.ending != Ending::Served || is_beaten(contender.expense)) {
            return;
        }
        if (const auto equal = std::ranges::find(front_, contender.expense, &Contender::expense);
            equal == front_.end()) {
            std::erase_if(front_, [&](const Contender& rival) { return contender.expense.beats(rival.expense); });
            front_.push_back(std::move(contender));
        } else if (complexity(contender) < complexity(*equal)) {
            *equal = std::move(contender);
        }
    }

    std::span<const TuningCase> cases_;
    TuneOptions options_;
    Progress progress_;
    SettingSpace space_;
    std::set<Setting> seen_;
    std::vector<Contender> front_;
    std::size_t tried_ = 0;
    std::size_t dropped_ = 0;
};

std::optional<OomCause> unreproduced_failure(const TuningCase& one, const Report& baseline) {
    if (!one.is_recorded || one.prepared->summary.failed_allocs == 0 || baseline.metrics.failed_requests() > 0 ||
        !can_replay_exactly(one.trace(), one.baseline)) {
        return std::nullopt;
    }
    const std::optional<FirstOom> failure =
        replay(one.trace(), one.baseline, {.verifies = false, .is_exact = true}).metrics.first_oom;
    return failure ? failure->cause : OomCause::Fragmentation;
}

bool fits_narrowly(const TuningCase& one, const StrategyChoice& strategy) {
    ReplayOptions options = one.options;
    if (!strategy.info().breaks_ties_by_address || options.device.capacity == kUnknownCapacity) {
        return false;
    }
    options.device.capacity -= Bytes{raw(options.device.capacity) / 100 * kDoubtfulPercent};
    return measure(one.trace(), strategy, options).ending != Ending::Served;
}

/// A recording's capacity sets the aim only if the baseline fails there too. If not, room is what is wanted.
Aim aim_for(std::span<const TuningCase> cases, const Tuning& tuning, bool has_capacity) {
    for (std::size_t index = 0; index < cases.size() && !has_capacity; ++index) {
        has_capacity = cases[index].trace().header.capacity && tuning.cases[index].baseline.metrics.oom > 0;
    }
    return has_capacity ? Aim::Time : Aim::Footprint;
}

} // namespace

bool Tuning::baseline_serves() const {
    return std::ranges::all_of(cases, [](const TunedCase& one) { return one.baseline.metrics.failed_requests() == 0; });
}

bool Tuning::keeps_baseline() const {
    return std::ranges::all_of(cases, [](const TunedCase& one) {
        return one.best.strategy.spelled_out() == one.baseline.strategy.spelled_out();
    });
}

Expense Tuning::baseline_expense() const {
    Expense sum;
    for (const TunedCase& one : cases) {
        sum = sum + expense_of(one.baseline.metrics);
    }
    return sum;
}

bool Tuning::improves() const {
    return !front.empty() && (!baseline_serves() || merit(front.front().expense, aim) < merit(baseline_expense(), aim));
}

Tuning tune(std::span<const TuningCase> cases, const TuneOptions& options, const Progress& progress) {
    Tuning tuning;
    for (const TuningCase& one : cases) {
        const Report baseline = replay(one.trace(), one.baseline, one.options);
        tuning.cases.push_back(
            {baseline, baseline, options.has_capacity ? std::nullopt : unreproduced_failure(one, baseline)});
    }
    tuning.aim = aim_for(cases, tuning, options.has_capacity);
    if (std::ranges::any_of(cases, &TuningCase::is_hopeless)) {
        return tuning;
    }
    const std::vector<StrategyChoice> winner = SettingSearch(cases, options, progress).run(tuning);
    for (std::size_t index = 0; index < winner.size(); ++index) {
        const TuningCase& one = cases[index];
        if (winner[index].spelled_out() != one.baseline.spelled_out()) {
            tuning.cases[index].best = replay(one.trace(), winner[index], one.options);
        }
        tuning.is_narrow = tuning.is_narrow || fits_narrowly(one, winner[index]);
    }
    return tuning;
}

} // namespace allocsim
