#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

/// What a run costs. Neither figure falls as the run goes on, so a search can give up on one early.
struct Expense {
    Bytes footprint;
    /// In driver calls and stalls.
    Nanos time;

    bool operator==(const Expense&) const = default;
    /// No worse in either figure, and better in one.
    [[nodiscard]] bool beats(const Expense& other) const {
        return footprint <= other.footprint && time <= other.time && *this != other;
    }
    friend Expense operator+(const Expense& a, const Expense& b) {
        return {saturating_add(a.footprint, b.footprint), saturating_add(a.time, b.time)};
    }
};

inline Expense expense_of(const Metrics& metrics) {
    return {metrics.peak_footprint, saturating_add(metrics.driver_time, metrics.stall_time)};
}

enum class Ending : std::uint8_t { Served, Failed, GivenUp, CannotStart };

struct Measurement {
    Ending ending = Ending::Served;
    /// As far as the run went.
    Expense expense{};
    std::size_t events = 0;
    /// Why the strategy cannot start.
    std::string obstacle{};
    /// The part of the time that took the footprint to a new height, which no later step pays again.
    Nanos once{};
};

/// Says that a run which has cost this much is of no interest.
using GiveUp = std::function<bool(const Expense&)>;

enum class AtFailure : bool { Stop, GoOn };

/// Runs on the model, without the analyses. A request that the recorded program went on without may fail. A plugin is
/// verified, and a violation is a failure.
Measurement measure(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
                    const GiveUp& give_up = {}, AtFailure at_failure = AtFailure::Stop);

/// An unverified replay that ends soon after its first failed request.
Report replay_to_failure(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options);

inline std::size_t jobs_for(const StrategyChoice& strategy, std::size_t jobs) {
    return strategy.info().is_thread_safe ? jobs : 1;
}

} // namespace allocsim
