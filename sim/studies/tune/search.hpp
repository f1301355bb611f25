#pragma once

#include "sim/studies/shared/measurement.hpp"
#include "sim/studies/tune/space.hpp"
#include "traces/base/progress.hpp"

namespace allocsim {

/// What matters first among the settings that serve every request. The other figure breaks ties.
enum class Aim : std::uint8_t { Footprint, Time };
inline constexpr std::array<std::string_view, 2> kAimNames{"footprint", "time"};

/// On an H200, addresses alone moved a what-if's peak by up to 1.3%.
inline constexpr std::uint64_t kDoubtfulPercent = 2;

struct TuneOptions {
    /// The user gave the capacity, as against a recording.
    bool has_capacity = false;
    Keys keys = Keys::LongStanding;
    std::size_t jobs = 1;
    /// The events that trying every combination may take. Beyond that, one parameter is changed at a time.
    std::uint64_t effort = 50'000'000;
};

/// A setting that serves every request. Its expense is the sum over the traces.
struct Tradeoff {
    /// With the first trace's conditions.
    StrategyChoice strategy;
    Expense expense;
};

struct TunedCase {
    Report baseline;
    /// The baseline again, if no setting serves.
    Report best;
    /// Why the recorded program ran out of memory, if the baseline does not.
    std::optional<OomCause> unreproduced_failure{};
};

struct Tuning {
    Aim aim = Aim::Footprint;
    /// The settings that no other beats in both figures, the winner first. Empty if none serves.
    std::vector<Tradeoff> front{};
    std::vector<TunedCase> cases{};
    std::vector<std::string> varied{};
    std::size_t tried = 0;
    /// Of those, the ones that were stopped because they could not win.
    std::size_t dropped = 0;
    /// Every combination of the values was tried.
    bool is_exhaustive = false;
    /// The winner breaks ties by address, and fails with `kDoubtfulPercent` less capacity.
    bool is_narrow = false;

    [[nodiscard]] bool baseline_serves() const;
    [[nodiscard]] bool keeps_baseline() const;
    [[nodiscard]] Expense baseline_expense() const;
    [[nodiscard]] bool improves() const;
};

/// One setting for all the cases. Throws InputError if a baseline cannot start.
Tuning tune(std::span<const TuningCase> cases, const TuneOptions& options, const Progress& progress = {});

} // namespace allocsim
