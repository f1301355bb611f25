#include "sim/studies/tune/least_need.hpp"

#include "sim/engine/parallel.hpp"

namespace allocsim {
namespace {

/// Two sizes, of which the lower fails and the upper serves.
struct Bracket {
    Bytes failing;
    Bytes serving;
};

/// Narrows down to a step or a thousandth, from just under the lower bound.
Bracket bisect(std::span<const Forecast> forecasts, Runs runs, Bytes step, Bytes serving) {
    Bracket bracket{0_B, serving};
    for (const Forecast& forecast : forecasts) {
        bracket.failing =
            std::max(bracket.failing,
                     round_down(saturating_sub(std::min(least_capacity(forecast.prepared()), serving), 1_B), step));
    }
    while (bracket.serving - bracket.failing >= std::max(step + step, Bytes{raw(bracket.serving) / 1000})) {
        const Bytes middle = bracket.failing + round_down(Bytes{raw(bracket.serving - bracket.failing) / 2}, step);
        (attempt_all(forecasts, middle, runs).ending == Ending::Served ? bracket.serving : bracket.failing) = middle;
    }
    return bracket;
}

class NeedSearch {
public:
    NeedSearch(std::span<const TuningCase> cases, const FitOptions& search, Bytes to_beat, Bytes wanted)
        : cases_(cases), search_(search), wanted_(wanted), least_{to_beat} {
        for (const TuningCase& one : cases) {
            bound_ = std::max(bound_, least_capacity(*one.prepared));
        }
    }

    LeastNeed run(const SettingWalk& walk) && {
        walk.run([this](std::span<Contender> batch) { judge(batch); },
                 [this] { return least_.setting ? std::vector<Setting>(1, *least_.setting) : std::vector<Setting>{}; });
        return std::move(least_);
    }

private:
    /// The size that a setting must fit to take the lead.
    [[nodiscard]] Bytes bar() const {
        const Bytes gain = std::max(search_.step, Bytes{raw(least_.device) / 200});
        const Bytes usual = round_down(saturating_sub(least_.device, gain), search_.step);
        return wanted_ < least_.device ? std::max(usual, wanted_) : usual;
    }

    [[nodiscard]] Measurement usual_run(std::span<const StrategyChoice> strategies, Bytes device) const {
        return measure_all(cases_, strategies, [device](const TuningCase& one) { return one.usable_of(device); });
    }

    /// Most settings fail the usual run, so that comes first, on all threads.
    void judge(std::span<Contender> batch) {
        const Bytes first_bar = bar();
        if (first_bar < bound_ || first_bar == 0_B) {
            return;
        }
        std::vector<Measurement> results(batch.size());
        parallel_for(batch.size(), jobs_for(cases_.front().fixed, search_.jobs),
                     [&](std::size_t index) { results[index] = usual_run(batch[index].strategies, first_bar); });
        // A setting that costs just what the baseline does there changes nothing.
        const Measurement baseline = usual_run(baselines_of(cases_), first_bar);
        for (std::size_t index = 0; index < batch.size(); ++index) {
            if (results[index].ending != Ending::Served ||
                (baseline.ending == Ending::Served && results[index].expense == baseline.expense)) {
                continue;
            }
            const std::vector<Forecast> forecasts = forecasts_of(cases_, batch[index].strategies);
            if (bar() >= bound_ && attempt_all(forecasts, bar()).ending == Ending::Served) {
                least_ = {bisect(forecasts, Runs::Every, search_.step, bar()).serving, batch[index].setting};
            }
        }
    }

    std::span<const TuningCase> cases_;
    FitOptions search_;
    Bytes wanted_;
    Bytes bound_;
    LeastNeed least_;
};

} // namespace

LeastNeed find_least_need(std::span<const TuningCase> cases, const SettingWalk& walk, const FitOptions& search,
                          Bytes to_beat, Bytes wanted) {
    return NeedSearch(cases, search, to_beat, wanted).run(walk);
}

Bytes below_luckiest_run(std::span<const Forecast> baselines, Bytes step, Bytes needs) {
    const bool has_spread = std::ranges::any_of(baselines, [](const Forecast& one) { return one.run_count() > 1; });
    return has_spread ? bisect(baselines, Runs::Any, step, needs).failing : saturating_sub(needs, step);
}

} // namespace allocsim
