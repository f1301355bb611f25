#pragma once

#include "sim/studies/shared/experiment.hpp"
#include "sim/studies/tune/tuning.hpp"

#include <deque>

namespace allocsim {

struct TuneRequest {
    /// One or more, which the same setting must suit.
    std::vector<TraceSource> sources;
    /// On the model.
    RunConditions conditions{};
    /// The keys that it sets stay fixed. By default it is the first trace's allocator.
    std::optional<StrategyChoice> strategy{};
    Keys keys = Keys::LongStanding;
    /// By default the smallest device, or with a capacity the least time.
    std::optional<Aim> aim{};
};

struct TuneResult {
    /// One for each GPU of each recording. The cases point into these.
    std::deque<Experiment> experiments;
    std::vector<TuningCase> cases;
    Tuning tuning;

    /// Of all the cases together; 0 unless each one's can be told.
    [[nodiscard]] std::size_t steps() const;
};

/// A strategy's best settings. Throws InputError.
TuneResult study(const TuneRequest& request, const Listener& listener = {});

} // namespace allocsim
