#pragma once

#include "sim/studies/fit/capacity_search.hpp"
#include "sim/studies/tune/walk.hpp"

namespace allocsim {

/// The smallest device that some setting was seen to fit, in every run.
struct LeastNeed {
    Bytes device;
    /// Empty if none fits a smaller one than the search began with.
    std::optional<Setting> setting{};
};

/// Looks below `to_beat`. A setting must gain half a percent to take the lead, or fit `wanted` where the leader does
/// not.
LeastNeed find_least_need(std::span<const TuningCase> cases, const SettingWalk& walk, const FitOptions& search,
                          Bytes to_beat, Bytes wanted);

/// About the largest device below `needs` on which no run of the baselines serves. A gain must reach that to be real.
Bytes below_luckiest_run(std::span<const Forecast> baselines, Bytes step, Bytes needs);

} // namespace allocsim
