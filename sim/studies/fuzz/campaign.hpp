#pragma once

#include "sim/studies/fuzz/prober.hpp"
#include "sim/studies/fuzz/trial_decoder.hpp"
#include "sim/studies/shared/shard.hpp"
#include "traces/base/progress.hpp"

namespace allocsim {

struct CampaignOptions {
    std::uint64_t seed = 1;
    /// It ends at the first of these that is reached.
    std::uint64_t runs = kMaxUint64;
    std::uint64_t events = kMaxUint64;
    std::optional<Nanos> duration{};
    Pinned pinned{};
    Nanos timeout = kDefaultTimeout;
    std::size_t jobs = 1;
    /// Which part of `runs` to make. Neither `events` nor `duration` may bound a campaign of several.
    Shard shard{};
    /// Traces to make the short runs from, each with its device. Their events have no times.
    std::span<const Trial> recordings{};
};

struct FuzzFailure {
    Counterexample smallest;
    /// The first run that failed, from 0, and its length. Of `slow` and `vacuous`, which no one run shows, it is the
    /// last.
    std::uint64_t run = 0;
    std::size_t events_before_shrinking = 0;
    /// False if it happens only after other runs in the same process; it is then not shrunk.
    bool is_reproducible = true;
};

struct Campaign {
    Target target;
    /// Up to the first failure. The skipped runs are those on which the strategy could not start.
    std::uint64_t runs = 0;
    std::uint64_t skipped = 0;
    std::uint64_t events = 0;
    Exercise exercise{};
    /// The plugin told which code each run reached.
    bool is_guided = false;
    std::optional<FuzzFailure> failure{};
};

/// Fuzzes in child processes. Unless a duration ends it or the strategy is slow, the result does not depend on the
/// machine or on `jobs`. Throws InputError if the strategy could start on no run.
Campaign fuzz(const Target& target, const CampaignOptions& options, const Progress& progress = {});

} // namespace allocsim
