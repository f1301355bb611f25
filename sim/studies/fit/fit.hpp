#pragma once

#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

// Capacities here are the whole device's: the trace's baseline is included.

struct FitOptions {
    /// Only its multiples are tried.
    Bytes step;
    Bytes ceiling;
    std::size_t jobs = 1;
    /// The events to replay below the first answer in search of a smaller one. Half as many are replayed above it.
    std::uint64_t effort = 20'000'000;
};

/// What goes wrong first at some capacity.
struct Misfit {
    Bytes capacity;
    /// A cause of running out of memory, `rejected` or `cannot-start`.
    std::string_view cause;
    std::size_t event = 0;
    Bytes size{};
};
inline constexpr std::string_view kRejectedCause = "rejected";
inline constexpr std::string_view kCannotStartCause = "cannot-start";

struct Fit {
    StrategyChoice strategy;
    /// The smallest that served every request, and the replay at it.
    std::optional<Bytes> capacity{};
    std::optional<Report> report{};
    /// The step below the answer, if it is a valid capacity. Without an answer, the largest that was tried.
    std::optional<Misfit> below{};
    /// The largest capacity above the answer that was seen to fail.
    std::optional<Bytes> larger_failure{};
    /// Every smaller step failed, or is below the lower bound.
    bool is_exhaustive = false;
    std::size_t runs = 0;

    [[nodiscard]] bool has_finding() const { return !report || report->has_finding(); }
};

/// No allocator serves the trace on a smaller device.
Bytes least_capacity(const PreparedTrace& prepared);

/// Throws InputError if the strategy can start at none of the capacities.
Fit find_fit(const PreparedTrace& prepared, const StrategyChoice& strategy, const ReplayOptions& options,
             const FitOptions& search, const Progress& progress = {});

struct FitRequest {
    TraceSource source;
    /// On the model. A capacity is the largest to try.
    RunConditions conditions{};
    /// If there are none: the recorded allocator, else the fallback.
    std::vector<StrategyChoice> strategies{};
    std::optional<Bytes> step{};
};

struct Fits {
    PreparedTrace prepared;
    FitOptions search;
    /// One for each strategy.
    std::vector<Fit> fits;
};

/// The smallest device that serves a trace. Throws InputError.
Fits study(const FitRequest& request, const Listener& listener = {});

} // namespace allocsim
