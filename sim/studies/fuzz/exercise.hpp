#pragma once

#include "strategies/interface/strategy.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// What some runs put a strategy through.
struct Exercise {
    /// Requests, by their outcome.
    std::uint64_t granted = 0;
    std::uint64_t out_of_memory = 0;
    std::uint64_t rejected = 0;
    /// In events.
    std::uint64_t longest_run = 0;
    /// Blocks of no bytes do not count.
    std::uint64_t most_live_blocks = 0;

    /// Of one run, as far as its placements go.
    static Exercise of(const Trace& trace, std::span<const Placement> placements);

    void add(const Exercise& other);
    [[nodiscard]] std::uint64_t requests() const { return saturate(Uint128{granted} + out_of_memory + rejected); }
};

/// As stored in JSON.
inline constexpr auto kExerciseKeys = std::to_array<std::pair<std::string_view, std::uint64_t Exercise::*>>(
    {{"granted", &Exercise::granted},
     {"out_of_memory", &Exercise::out_of_memory},
     {"rejected", &Exercise::rejected},
     {"longest_run", &Exercise::longest_run},
     {"most_live_blocks", &Exercise::most_live_blocks}});

} // namespace allocsim
