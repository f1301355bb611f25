#pragma once

#include "sim/studies/fit/capacity_search.hpp"
#include "sim/studies/shared/job.hpp"

namespace allocsim {

struct FitRequest {
    /// Files or folders, all of which the answer must serve.
    std::vector<TraceSource> sources;
    /// On the model. A capacity is the largest to try.
    RunConditions conditions{};
    /// If there are none: the user's allocator, else the fallback.
    std::vector<StrategyChoice> strategies{};
    std::optional<Bytes> step{};
    /// To say yes or no for.
    std::optional<Gpu> gpu{};
};

struct Fits {
    Experiments experiments;
    FitOptions search;
    std::optional<Gpu> gpu;
    /// One for each strategy.
    std::vector<Fit> fits{};

    /// The one that needs most.
    [[nodiscard]] const PreparedTrace& prepared() const { return experiments.neediest().prepared; }
    [[nodiscard]] bool has_finding() const;
};

/// The search that `fit` makes by default for a device that serves all of these.
FitOptions usual_search(const Experiments& experiments, std::size_t jobs);

/// The GPU that held most, if it has no history, without which the job's need is unknowable; else null.
const Experiment* unknowable(const Experiments& experiments);

/// Why the program may need more than `answer`, which serves these recordings; empty if there is no reason.
std::string why_at_least(const Experiments& experiments, Bytes answer);

/// The smallest device that serves every GPU of a job. Throws InputError.
Fits study(const FitRequest& request, const Listener& listener = {});

} // namespace allocsim
