#include "sim/studies/tune/walk.hpp"

#include <set>

namespace allocsim {

void SettingWalk::run(const std::function<void(std::span<Contender>)>& judge,
                      const std::function<std::vector<Setting>()>& leaders) const {
    constexpr std::size_t kSettingsAtOnce = 32;
    std::set<Setting> seen;
    const auto offer = [&](const std::vector<Setting>& settings) {
        std::vector<Contender> contenders;
        for (const Setting& setting : settings) {
            if (auto strategies =
                    seen.insert(setting).second ? space.strategies(setting) : std::vector<StrategyChoice>{};
                !strategies.empty()) {
                contenders.push_back({setting, std::move(strategies)});
            }
        }
        for (std::span<Contender> rest = contenders; !rest.empty();) {
            const std::span<Contender> batch = rest.first(std::min(rest.size(), kSettingsAtOnce));
            rest = rest.subspan(batch.size());
            judge(batch);
            if (progress) {
                progress(seen.size() - rest.size(), std::min(space.size(), kMostCombinations));
            }
        }
    };
    offer(leaders());
    offer({space.present(), space.defaults()});
    offer(space.neighbours(space.defaults()));
    offer(space.neighbours(space.present()));
    if (is_exhaustive) {
        offer(space.all());
        return;
    }
    for (std::size_t known = 0; known < seen.size() && seen.size() < kMostCombinations;) {
        known = seen.size();
        std::vector<Setting> settings;
        const std::vector<Setting> centres = leaders();
        for (const Setting& centre : centres.empty() ? space.neighbours(space.defaults()) : centres) {
            std::ranges::move(space.neighbours(centre), std::back_inserter(settings));
        }
        offer(settings);
    }
}

std::vector<Forecast> forecasts_of(std::span<const TuningCase> cases, std::span<const StrategyChoice> strategies,
                                   std::size_t jobs) {
    std::vector<Forecast> forecasts;
    forecasts.reserve(cases.size());
    for (std::size_t index = 0; index < cases.size(); ++index) {
        forecasts.emplace_back(*cases[index].prepared, strategies[index], cases[index].options, jobs);
    }
    return forecasts;
}

Measurement measure_all(std::span<const TuningCase> cases, std::span<const StrategyChoice> strategies,
                        const std::function<Bytes(const TuningCase&)>& capacity_for, const GiveUp& give_up) {
    Measurement sum;
    for (std::size_t index = 0; index < cases.size() && sum.ending == Ending::Served; ++index) {
        ReplayOptions options = cases[index].options;
        options.device.capacity = capacity_for(cases[index]);
        const Measurement result =
            measure(cases[index].trace(), strategies[index], options,
                    [&](const Expense& so_far) { return give_up && give_up(sum.expense + so_far); });
        sum = {.ending = result.ending,
               .expense = sum.expense + result.expense,
               .once = saturating_add(sum.once, result.once)};
    }
    return sum;
}

std::vector<StrategyChoice> baselines_of(std::span<const TuningCase> cases) {
    std::vector<StrategyChoice> baselines;
    std::ranges::transform(cases, std::back_inserter(baselines), &TuningCase::baseline);
    return baselines;
}

} // namespace allocsim
