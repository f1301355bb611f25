#pragma once

#include "traces/model/trace.hpp"

#include <functional>

namespace allocsim::bench {

/// 2 million events, about 10,000 live blocks, sizes log-uniform from 256 B to 16 MiB, random frees.
const Trace& churn();

/// A benchmark of the churn workload, with the time that it may take as a share of another's.
struct Case {
    std::string name;
    std::function<void()> run;
    std::string baseline{};
    std::optional<double> target{};
    /// For a case of another workload. Without a baseline, its target is nanoseconds an event.
    std::optional<std::size_t> events{};
};

std::vector<Case> replay_cases();
std::vector<Case> reading_cases();
std::vector<Case> fuzzing_cases();

} // namespace allocsim::bench
