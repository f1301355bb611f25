#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace allocsim::regress {

/// The figures that a row stores. Less is better for each.
enum class Metric : std::uint8_t {
    PeakFootprint,
    Oom,
    Rejected,
    ViolationCount,
    LowerBound,
    PeakRequested,
    PeakAllocated,
    PeakReserved,
    Rounding,
    Pending,
    Stranded,
    Idle,
    Reserves,
    Releases,
    Maps,
    Unmaps,
    DriverTime,
    Stalls,
    StallTime,
    QueueWaits,
    // A results file may lack those from here on, which are then 0.
    FailedInRecording,
    BaselineBytes,
};

enum class Unit : std::uint8_t { Size, Count, Time };

struct MetricInfo {
    Metric metric;
    /// The report's key; a dot leads into an object.
    std::string_view key;
    Unit unit;
    /// The others are judged only if they are given a tolerance.
    bool is_always_judged = false;
};

inline constexpr auto kMetrics = std::to_array<MetricInfo>({
    {Metric::PeakFootprint, "peak_footprint", Unit::Size, true},
    {Metric::Oom, "oom", Unit::Count, true},
    {Metric::Rejected, "rejected", Unit::Count, true},
    {Metric::ViolationCount, "violation_count", Unit::Count, true},
    {Metric::LowerBound, "lower_bound", Unit::Size},
    {Metric::PeakRequested, "peak_requested", Unit::Size},
    {Metric::PeakAllocated, "peak_allocated", Unit::Size},
    {Metric::PeakReserved, "peak_reserved", Unit::Size},
    {Metric::Rounding, "at_peak.rounding", Unit::Size},
    {Metric::Pending, "at_peak.pending", Unit::Size},
    {Metric::Stranded, "at_peak.stranded", Unit::Size},
    {Metric::Idle, "at_peak.idle", Unit::Size},
    {Metric::Reserves, "driver.reserves", Unit::Count},
    {Metric::Releases, "driver.releases", Unit::Count},
    {Metric::Maps, "driver.maps", Unit::Count},
    {Metric::Unmaps, "driver.unmaps", Unit::Count},
    {Metric::DriverTime, "driver.time_ns", Unit::Time},
    {Metric::Stalls, "stalls", Unit::Count},
    {Metric::StallTime, "stall_ns", Unit::Time},
    {Metric::QueueWaits, "queue_waits", Unit::Count},
    {Metric::FailedInRecording, "failed_in_recording", Unit::Count, true},
    {Metric::BaselineBytes, "baseline_bytes", Unit::Size, true},
});

constexpr const MetricInfo& info_of(Metric metric) { return kMetrics.at(static_cast<std::size_t>(metric)); }

/// Throws InputError, with the nearest key.
Metric metric_named(std::string_view key);

/// For people: `1.50 GiB`, `1,200` or `3.00 ms`.
std::string format_amount(Unit unit, std::uint64_t amount);
/// `from 1.00 GiB to 1.50 GiB`, or in full where the two would look alike.
std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after);
/// The step between two amounts, such as `+2.00 MiB (+0.5%)`.
std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after);

} // namespace allocsim::regress
