#pragma once

#include "sim/studies/fuzz/campaign.hpp"
#include "sim/studies/fuzz/run_source.hpp"

namespace allocsim {

/// Reproduces what a worker saw in `failed_run`, and shrinks it. A run that damages the host's memory may only bring
/// down a later one, so the worker's earlier runs, from `first_run`, are suspects too.
FuzzFailure investigate(const Target& target, const CampaignOptions& options, const RunSource& source,
                        std::uint64_t first_run, std::uint64_t failed_run, const Failure& seen);

} // namespace allocsim
