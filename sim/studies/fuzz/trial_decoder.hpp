#pragma once

#include "sim/studies/fuzz/event_decoder.hpp"
#include "sim/studies/fuzz/trial.hpp"

namespace allocsim {

/// What the user has pinned. All else is varied from run to run.
struct Pinned {
    std::optional<Bytes> capacity{};
    std::optional<Bytes> page_size{};
    bool parameters = false;
};

/// The arbitrary words that one trial is made of.
struct TrialWords {
    static constexpr std::size_t kSetup = kMixWords + 3;

    std::span<const std::uint64_t, kSetup> setup;
    std::span<const std::uint64_t> events;
};

Trial decode_trial(const TrialWords& words, const Target& target, const Pinned& pinned);

} // namespace allocsim
