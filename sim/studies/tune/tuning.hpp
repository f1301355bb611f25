#pragma once

#include "sim/studies/fit/capacity_search.hpp"
#include "sim/studies/tune/front.hpp"

namespace allocsim {

/// What matters first among the settings that serve every request.
enum class Aim : std::uint8_t {
    /// The smallest device. Then footprint breaks ties, and then time.
    Fit,
    Footprint,
    Time,
};

inline constexpr std::array<std::string_view, 3> kAimNames{"fit", "footprint", "time"};

/// A winner that fails with this much less capacity fits narrowly.
inline constexpr std::uint64_t kNarrowPercent = 2;

struct TuneOptions {
    Aim aim = Aim::Fit;
    /// As `fit` would search.
    FitOptions search;
    Keys keys = Keys::LongStanding;
    /// The events that trying every combination may take. Beyond that, one parameter is changed at a time.
    std::uint64_t effort = 50'000'000;
};

struct TunedCase {
    Report baseline;
    /// The baseline again, if no setting is to be preferred.
    Report best;
    /// The exact replay, if the baseline has the settings of a recording whose program died.
    std::optional<Report> death{};
};

/// Whether the recording failed though its device had room. Other settings then serve at that capacity, whatever they
/// need.
bool was_refused(const TunedCase& one);

struct Tuning {
    Aim aim = Aim::Fit;
    /// The winner comes first.
    Front front{};
    std::vector<TunedCase> cases{};
    std::vector<std::string> varied{};
    /// Every combination of the values was tried.
    bool is_exhaustive = false;
    /// The usual runs of the baselines.
    Measurement baseline{};
    /// The smallest device for all cases. Empty if there is none.
    std::optional<Bytes> baseline_needs{};
    std::optional<Bytes> best_needs{};
    /// From the baseline's luckiest run, or its recording, to the winner's unluckiest. 0 for a gain inside the spread.
    Bytes need_saved{};
    Bytes footprint_saved{};
    bool improves = false;
    /// The winner breaks ties by address, and fails with `kNarrowPercent` less capacity.
    bool is_narrow = false;
    /// For a strategy whose users set a limit, where the winner is not to keep the recorded one.
    std::optional<NewLimit> limit{};

    [[nodiscard]] bool baseline_serves() const;
    [[nodiscard]] bool best_serves() const;
    [[nodiscard]] bool keeps_baseline() const;
    /// A setting under which the program fails is never advice, unless it is at least better than the present one.
    [[nodiscard]] bool has_advice() const { return best_needs && (improves || best_serves() || allotment()); }
    [[nodiscard]] std::optional<Allotment> allotment() const { return limit ? limit->allotment() : std::nullopt; }
};

/// Only the baselines, for cases that cannot tell what a setting would do. Throws InputError if one cannot start.
Tuning untuned(std::span<const TuningCase> cases, const TuneOptions& options);

/// One setting for all the cases. Throws like `untuned`.
Tuning tune(std::span<const TuningCase> cases, const TuneOptions& options, const Progress& progress = {});

} // namespace allocsim
