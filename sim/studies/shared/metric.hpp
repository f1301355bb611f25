#pragma once

#include "sim/studies/shared/report.hpp"

#include <algorithm>
#include <array>

namespace allocsim {

enum class Unit : std::uint8_t { Size, Count, Time };
/// Whether `check` judges a metric that has been given no tolerance.
enum class Judged : bool { IfTolerated, Always };
/// Whether a run's JSON has it too. One that is about the trace alone may have another place there.
enum class InReport : bool { No, Yes };

/// What a metric is computed from.
struct MeasuredRun {
    const PreparedTrace& prepared;
    const Report& report;
    const Metrics& metrics = report.metrics;
};

/// A figure of a run, of which less is better.
struct MetricInfo {
    /// In the JSON and the CSV. A dot leads into an object.
    std::string_view key;
    Unit unit;
    std::uint64_t (*of)(MeasuredRun run);
    Judged judged = Judged::IfTolerated;
    /// The title of its chart on the dashboard; empty for none.
    std::string_view chart{};
    InReport in_report = InReport::Yes;

    /// `driver.maps` is `maps` in `driver`. A key without a dot has no object.
    [[nodiscard]] constexpr std::string_view object() const { return key.substr(0, name() == key ? 0 : key.find('.')); }
    [[nodiscard]] constexpr std::string_view name() const { return key.substr(key.find('.') + 1); }
};

/// Every metric. This table drives a run's JSON, the results and the CSV of `sweep`, `check` and the dashboard.
/// Add rows at the end: stored results may lack those from `metric::kFirstOptional` on.
inline constexpr auto kMetrics = std::to_array<MetricInfo>({
    {"peak_footprint", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.peak_footprint); }, Judged::Always,
     "peak footprint"},
    {"oom", Unit::Count, [](MeasuredRun run) { return run.metrics.oom; }, Judged::Always},
    {"rejected", Unit::Count, [](MeasuredRun run) { return run.metrics.rejected; }, Judged::Always},
    {"violation_count", Unit::Count, [](MeasuredRun run) { return run.report.violation_count(); }, Judged::Always,
     "violations"},
    {"lower_bound", Unit::Size, [](MeasuredRun run) { return raw(run.prepared.summary.peak_requested); },
     Judged::IfTolerated, "lower bound"},
    {"peak_requested", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.peak_requested); }},
    {"peak_allocated", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.peak_allocated); }},
    {"peak_reserved", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.peak_reserved); }},
    {"at_peak.rounding", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.at_peak.rounding); }},
    {"at_peak.pending", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.at_peak.pending); }},
    {"at_peak.stranded", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.at_peak.stranded); }},
    {"at_peak.idle", Unit::Size, [](MeasuredRun run) { return raw(run.metrics.at_peak.idle); }},
    {"driver.reserves", Unit::Count, [](MeasuredRun run) { return run.metrics.calls(CallKind::Reserve); }},
    {"driver.releases", Unit::Count, [](MeasuredRun run) { return run.metrics.calls(CallKind::Release); }},
    {"driver.maps", Unit::Count, [](MeasuredRun run) { return run.metrics.calls(CallKind::Map); }},
    {"driver.unmaps", Unit::Count, [](MeasuredRun run) { return run.metrics.calls(CallKind::Unmap); }},
    {"driver.time_ns", Unit::Time, [](MeasuredRun run) { return raw(run.metrics.driver_time); }, Judged::IfTolerated,
     "driver time"},
    {"stalls", Unit::Count, [](MeasuredRun run) { return run.metrics.stalls; }, Judged::IfTolerated, "stalls"},
    {"stall_ns", Unit::Time, [](MeasuredRun run) { return raw(run.metrics.stall_time); }},
    {"queue_waits", Unit::Count, [](MeasuredRun run) { return run.metrics.queue_waits; }},
    {"failed_in_recording", Unit::Count, [](MeasuredRun run) { return run.prepared.summary.failed_allocs; },
     Judged::Always, "", InReport::No},
    {"baseline_bytes", Unit::Size, [](MeasuredRun run) { return raw(run.prepared.trace().header.baseline); },
     Judged::Always, "", InReport::No},
    {"recorded.peak_reserved", Unit::Size,
     [](MeasuredRun run) { return raw(run.prepared.recorded.peak_reserved.value_or(0_B)); }, Judged::Always, "",
     InReport::No},
    {"died_in_recording", Unit::Count,
     [](MeasuredRun run) { return std::uint64_t{run.prepared.summary.fatal_request ? 1U : 0U}; }, Judged::Always, "",
     InReport::No},
});

/// A position in `kMetrics`.
enum class Metric : std::uint8_t {};

constexpr const MetricInfo& info_of(Metric metric) { return kMetrics.at(raw(metric)); }
constexpr Metric metric_of(const MetricInfo& info) { return static_cast<Metric>(&info - kMetrics.data()); }

/// Throws InputError, with the nearest key.
inline Metric metric_named(std::string_view key) {
    std::array<std::string_view, kMetrics.size()> keys;
    std::ranges::transform(kMetrics, keys.begin(), &MetricInfo::key);
    return static_cast<Metric>(choose("metric", key, keys));
}

/// The few that the code names.
namespace metric {

consteval Metric keyed(std::string_view key) {
    return metric_of(
        kMetrics.at(static_cast<std::size_t>(std::ranges::find(kMetrics, key, &MetricInfo::key) - kMetrics.begin())));
}

inline constexpr Metric kPeakFootprint = keyed("peak_footprint");
inline constexpr Metric kPeakRequested = keyed("peak_requested");
inline constexpr Metric kLowerBound = keyed("lower_bound");
inline constexpr Metric kOom = keyed("oom");
inline constexpr Metric kRejected = keyed("rejected");
inline constexpr Metric kViolationCount = keyed("violation_count");
inline constexpr Metric kFailedInRecording = keyed("failed_in_recording");
inline constexpr Metric kBaselineBytes = keyed("baseline_bytes");
inline constexpr Metric kRecordedPeak = keyed("recorded.peak_reserved");
inline constexpr Metric kDiedInRecording = keyed("died_in_recording");
inline constexpr Metric kFirstOptional = kFailedInRecording;

} // namespace metric

} // namespace allocsim
