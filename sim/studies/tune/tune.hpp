#pragma once

#include "sim/studies/shared/job.hpp"
#include "sim/studies/tune/tuning.hpp"

namespace allocsim {

struct TuneRequest {
    /// Files or folders, which the same setting must suit.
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
    /// The cases point into these.
    Experiments experiments;
    std::vector<TuningCase> cases;
    Tuning tuning;
    /// All are dumps, whose blocks a replay would pack better than the program did.
    [[nodiscard]] bool shows_only_failures() const;
    /// Of all the cases together; 0 unless each one's can be told.
    [[nodiscard]] std::size_t steps() const;
};

/// A strategy's best settings. Throws InputError.
TuneResult study(const TuneRequest& request, const Listener& listener = {});

} // namespace allocsim
