#pragma once

#include "sim/studies/fit/new_limit.hpp"

namespace allocsim {

// Capacities here are the whole device's: the trace's baseline is included.

struct FitOptions {
    /// Only its multiples are tried.
    Bytes step;
    Bytes ceiling;
    std::size_t jobs = 1;
    /// The events to replay below the first answer in search of a smaller one. Half as many are replayed above it.
    /// Where a capacity must serve several runs, few small ones do so by luck, and a tenth of this is spent.
    std::uint64_t effort = 20'000'000;
};

/// What goes wrong first at some capacity.
struct Misfit {
    Bytes capacity;
    /// A cause of running out of memory, or one of those below.
    std::string_view cause;
    std::size_t event = 0;
    Bytes size{};
    std::optional<Bytes> ceiling{};
};

inline constexpr std::string_view kRejectedCause = "rejected";
inline constexpr std::string_view kCannotStartCause = "cannot-start";
/// No run fails, but the recorded program did.
inline constexpr std::string_view kRecordedCause = "recorded";

struct Fit {
    StrategyChoice strategy;
    /// The smallest that served every request in every run.
    std::optional<Bytes> capacity{};
    /// The position of the forecast that decides it, and that one's report there.
    std::size_t deciding = 0;
    std::optional<Report> report{};
    /// The step below the answer, if it is a valid capacity. Without an answer, the largest that was tried.
    std::optional<Misfit> below{};
    /// The largest capacity above the answer that was seen to fail.
    std::optional<Bytes> larger_failure{};
    /// Every smaller step failed, or is below the lower bound.
    bool is_exhaustive = false;
    /// Of capacities.
    std::size_t runs = 0;
    /// Whether it fits the GPU that was asked about.
    std::optional<bool> fits_gpu{};
    /// With a capacity, for a strategy whose users set a limit.
    std::optional<NewLimit> limit{};

    [[nodiscard]] bool has_finding() const { return !report || report->has_finding(); }
};

/// No allocator serves the trace on a smaller device.
Bytes least_capacity(const PreparedTrace& prepared);

/// Only the capacity that serves all the forecasts. Throws InputError if one can start at no capacity.
std::optional<Bytes> find_capacity(std::span<const Forecast> forecasts, const FitOptions& search);

/// The same capacity, with all that is known of it.
Fit find_fit(std::span<const Forecast> forecasts, const FitOptions& search, const Progress& progress = {});

} // namespace allocsim
