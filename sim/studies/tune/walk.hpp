#pragma once

#include "sim/studies/tune/space.hpp"
#include "traces/base/progress.hpp"

namespace allocsim {

struct Contender {
    Setting setting;
    /// One for each case.
    std::vector<StrategyChoice> strategies;
};

/// A way through the settings of a space.
struct SettingWalk {
    static constexpr std::uint64_t kMostCombinations = 5000;

    const SettingSpace& space;
    /// Try every combination. Otherwise one parameter is changed at a time.
    bool is_exhaustive = false;
    Progress progress{};

    /// Offers each valid setting once, the likely winners first so that the others can be dropped early. The batches
    /// are of a fixed size, so that nothing depends on the number of threads. `leaders` gives the settings to go on
    /// from, and is asked first.
    void run(const std::function<void(std::span<Contender>)>& judge,
             const std::function<std::vector<Setting>()>& leaders) const;
};

/// A forecast for each case.
std::vector<Forecast> forecasts_of(std::span<const TuningCase> cases, std::span<const StrategyChoice> strategies,
                                   std::size_t jobs = 1);

/// The usual run of each case in turn, until one fails or is given up, with their expenses added.
Measurement measure_all(std::span<const TuningCase> cases, std::span<const StrategyChoice> strategies,
                        const std::function<Bytes(const TuningCase&)>& capacity_for, const GiveUp& give_up = {});

std::vector<StrategyChoice> baselines_of(std::span<const TuningCase> cases);

} // namespace allocsim
