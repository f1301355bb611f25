#pragma once

#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

struct ReplayRequest {
    TraceSource source;
    RunConditions conditions{};
    /// Without one, a recording is replayed exactly if it and the conditions allow that.
    std::optional<StrategyChoice> strategy{};
    /// Further moments to explain, each an event's number or a mark.
    std::vector<std::string> moments{};
    bool wants_picture = false;
    /// Also time the strategy's own calls. No other thread may be at work.
    bool wants_latency = false;
    /// Also find the first request that this one answers otherwise.
    std::optional<StrategyChoice> against{};
    /// For that, a request that was rejected is like one that ran out of memory.
    bool any_refusal = false;
    /// Each gives an observer for the run that is reported, and no other.
    std::vector<std::function<RunObserver*(const PreparedTrace&)>> observers{};
};

struct Replay {
    PreparedTrace prepared;
    Report report;
};

/// Of an experiment that is ready, whatever the request's source.
Report run_replay(Experiment& experiment, const ReplayRequest& request, const Listener& listener);

/// Where one strategy's memory went. Throws InputError or MachineError.
Replay study(const ReplayRequest& request, const Listener& listener = {});

} // namespace allocsim
