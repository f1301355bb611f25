#include "sim/studies/tune/tuning.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/studies/tune/least_need.hpp"

namespace allocsim {
namespace {

std::optional<Report> recorded_death(const TuningCase& one) {
    if (!one.is_recorded || !one.prepared->summary.fatal_request || !can_replay_exactly(one.trace(), one.baseline)) {
        return std::nullopt;
    }
    return replay(one.trace(), one.baseline,
                  {.device = {.capacity = usable_capacity(one.trace().header, std::nullopt)},
                   .verifies = false,
                   .course = Course::Exact,
                   .recorded_gpu = one.options.recorded_gpu,
                   .explains = true});
}

class Tuner {
public:
    Tuner(std::span<const TuningCase> cases, const TuneOptions& options, const Progress& progress)
        : cases_(cases), options_(options), jobs_(options.search.jobs), space_(cases, options.keys),
          walk_{space_, is_exhaustible(), progress}, baselines_(forecasts_of(cases, baselines_of(cases), jobs_)),
          tuning_(untuned(cases, options)) {}

    Tuning run() && {
        tuning_.best_needs = tuning_.baseline_needs = find_capacity(baselines_, options_.search);
        if (options_.aim != Aim::Fit && std::ranges::any_of(cases_, &TuningCase::is_hopeless)) {
            return std::move(tuning_);
        }
        tuning_.varied = space_.varied();
        tuning_.is_exhaustive = walk_.is_exhaustive;
        demands_ = options_.aim == Aim::Fit ? smallest_device() : Demands{};
        tuning_.front = find_front(cases_, walk_, demands_, jobs_);
        std::vector<Tradeoff>& front = tuning_.front.settings;
        if (options_.aim == Aim::Time) {
            std::ranges::reverse(front);
        } else {
            put_least_spread_first(front);
        }
        while (!front.empty() && !take_winner(front.front())) {
            front.erase(front.begin());
        }
        return std::move(tuning_);
    }

private:
    [[nodiscard]] bool is_exhaustible() const {
        Uint128 events = 0;
        for (const TuningCase& one : cases_) {
            events += one.trace().events.size();
        }
        return space_.size() <= SettingWalk::kMostCombinations && space_.size() * events <= options_.effort;
    }

    /// Whether a setting that serves at the cases' capacities is a gain by that alone.
    [[nodiscard]] bool is_rescue_wanted() const {
        return !tuning_.baseline_serves() && std::ranges::none_of(tuning_.cases, was_refused);
    }

    Demands smallest_device() {
        Bytes present{kMaxUint64};
        for (const TuningCase& one : cases_) {
            present = std::min(present, saturating_add(one.capacity(), one.trace().header.baseline));
        }
        const Bytes needs = tuning_.baseline_needs.value_or(options_.search.ceiling);
        const LeastNeed least = find_least_need(cases_, walk_, options_.search, needs, present);
        Demands demands{{needs}};
        if (least.setting && (least.device <= real_gain_from() || (is_rescue_wanted() && least.device <= present))) {
            demands = {{least.device, needs}, least.setting};
        }
        // More is not always enough, so a setting must also fit some larger sizes that the baseline does.
        for (const Bytes larger : {round_up(needs, 1_GiB).value_or(needs), needs + Bytes{raw(needs) / 50}}) {
            if (larger <= options_.search.ceiling && attempt_all(baselines_, larger).ending == Ending::Served) {
                demands.devices.push_back(larger);
            }
        }
        return demands;
    }

    /// A setting that fits this device needs less than the baseline, whatever the addresses.
    Bytes real_gain_from() {
        if (!real_gain_from_) {
            real_gain_from_ = tuning_.baseline_needs
                                  ? below_luckiest_run(baselines_, options_.search.step, *tuning_.baseline_needs)
                                  : options_.search.ceiling;
        }
        return *real_gain_from_;
    }

    /// The ends of the spreads at the capacity of the race, added over the cases.
    [[nodiscard]] Spread summed_spread(std::span<const Forecast> forecasts) const {
        Spread sum{.low = 0_B};
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            const Spread spread = forecasts[index].spread(demands_.race_capacity(cases_[index]));
            sum.low = saturating_add(sum.low, spread.low);
            sum.high = saturating_add(sum.high, spread.high);
        }
        return sum;
    }

    /// The front goes by the usual run, but the winner is the setting whose highest run is lowest.
    void put_least_spread_first(std::vector<Tradeoff>& front) const {
        auto best = front.begin();
        Bytes least{kMaxUint64};
        for (auto one = front.begin(); front.size() > 1 && one != front.end() && one->expense.footprint < least;
             ++one) {
            if (const Bytes high = summed_spread(forecasts_of(cases_, one->strategies, jobs_)).high; high < least) {
                least = high;
                best = one;
            }
        }
        std::rotate(front.begin(), best, best + (front.empty() ? 0 : 1));
    }

    [[nodiscard]] bool is_baseline(std::span<const StrategyChoice> strategies) const {
        return std::ranges::equal(strategies, baselines_, {}, &StrategyChoice::spelled_out,
                                  [](const Forecast& one) { return one.strategy().spelled_out(); });
    }

    /// Returns false for one that `fit` would give a larger device than the baseline, if the aim is the smallest.
    bool take_winner(const Tradeoff& winner) {
        const std::vector<Forecast> forecasts = forecasts_of(cases_, winner.strategies, jobs_);
        if (!is_baseline(winner.strategies)) {
            const std::optional<Bytes> needs = find_capacity(forecasts, options_.search);
            if (options_.aim == Aim::Fit && tuning_.baseline_needs && (!needs || needs > tuning_.baseline_needs)) {
                return false;
            }
            weigh(winner, forecasts, needs);
            // The keys that the user has fixed may rule the baseline out.
            if (!tuning_.improves && is_baseline(space_.strategies(space_.present()))) {
                return true;
            }
            tuning_.best_needs = needs;
            for (std::size_t index = 0; index < cases_.size(); ++index) {
                tuning_.cases[index].best = forecasts[index].report(cases_[index].capacity());
            }
        }
        for (std::size_t index = 0; index < cases_.size(); ++index) {
            tuning_.is_narrow = tuning_.is_narrow ||
                                (tuning_.best_serves() && fits_narrowly(forecasts[index], cases_[index].capacity()));
        }
        return true;
    }

    void weigh(const Tradeoff& winner, std::span<const Forecast> forecasts, std::optional<Bytes> needs) {
        const bool needs_less =
            needs && (!tuning_.baseline_needs || needs < tuning_.baseline_needs) && *needs <= real_gain_from();
        if (needs_less && tuning_.baseline_needs) {
            tuning_.need_saved = real_gain_from() + options_.search.step - *needs;
        }
        const bool serves = std::ranges::all_of(
            cases_, [this](const TuningCase& one) { return demands_.race_capacity(one) == one.capacity(); });
        if (is_rescue_wanted()) {
            tuning_.improves = serves || needs_less;
            return;
        }
        const Bytes low = summed_spread(baselines_).low;
        const Bytes high = summed_spread(forecasts).high;
        const Expense before = tuning_.baseline.expense;
        tuning_.footprint_saved = saturating_sub(low, high);
        if (options_.aim == Aim::Time) {
            tuning_.improves = winner.expense.time < before.time || (winner.expense.time == before.time && high < low);
        } else {
            tuning_.improves = (options_.aim == Aim::Fit && needs_less) ||
                               std::pair{high, winner.expense.time} < std::pair{low, before.time};
        }
    }

    static bool fits_narrowly(const Forecast& forecast, Bytes capacity) {
        return forecast.strategy().info().breaks_ties_by_address && capacity != kUnknownCapacity &&
               forecast.attempt(capacity - Bytes{raw(capacity) / 100 * kNarrowPercent}).ending != Ending::Served;
    }

    std::span<const TuningCase> cases_;
    TuneOptions options_;
    std::size_t jobs_;
    SettingSpace space_;
    SettingWalk walk_;
    std::vector<Forecast> baselines_;
    Tuning tuning_;
    Demands demands_;
    std::optional<Bytes> real_gain_from_;
};

} // namespace

bool was_refused(const TunedCase& one) {
    const std::optional<Oom>& oom = one.baseline.metrics.first_unmet;
    return oom && oom->cause == OomCause::Refused && one.baseline.course == Course::Exact;
}

bool Tuning::baseline_serves() const {
    return std::ranges::all_of(cases, [](const TunedCase& one) { return one.baseline.serves(); });
}

bool Tuning::best_serves() const {
    return std::ranges::all_of(
        cases, [](const TunedCase& one) { return one.best.serves() && one.best.violation_count() == 0; });
}

bool Tuning::keeps_baseline() const {
    return std::ranges::all_of(cases, [](const TunedCase& one) {
        return one.best.strategy.spelled_out() == one.baseline.strategy.spelled_out();
    });
}

Tuning untuned(std::span<const TuningCase> cases, const TuneOptions& options) {
    Tuning tuning{.aim = options.aim};
    for (const TuningCase& one : cases) {
        const Report baseline =
            Forecast(*one.prepared, one.baseline, one.options, options.search.jobs).report(one.capacity());
        tuning.cases.push_back({baseline, baseline, recorded_death(one)});
    }
    tuning.baseline = measure_all(cases, baselines_of(cases), &TuningCase::capacity);
    return tuning;
}

Tuning tune(std::span<const TuningCase> cases, const TuneOptions& options, const Progress& progress) {
    return Tuner(cases, options, progress).run();
}

} // namespace allocsim
