#pragma once

#include "sim/studies/results/results.hpp"
#include "sim/studies/sweep/suite.hpp"

namespace allocsim {

struct SweepRequest {
    Suite suite;
    /// They are only stored.
    std::string label{};
    std::string date{};
    std::optional<Shard> shard{};
    std::size_t jobs = 1;
};

/// Runs the product of the suite's traces, strategies and capacities, or one shard of it. Each trace is read once, and
/// at most `jobs` are held at a time. What a trace or a strategy does wrong is its row's error.
Results study(const SweepRequest& request, const Listener& listener = {});

/// Of all the rows of a sweep, before or after they have run.
std::string sweep_fingerprint(std::span<const ResultRow> rows);

} // namespace allocsim
