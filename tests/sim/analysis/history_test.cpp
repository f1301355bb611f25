#include "sim/analysis/history/history_recorder.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/retire_lag.hpp"

// What the pages draw from. tests/pages opens them in a browser.

namespace allocsim::test {
namespace {

constexpr std::size_t kNoThinning = 1'000'000;

struct Recorded {
    Report report;
    RunHistory history;
};

Recorded record(const Trace& trace, std::string_view strategy, const ReplayOptions& options,
                std::size_t most_samples = kNoThinning) {
    HistoryRecorder recorder(trace, most_samples);
    Report report = replay(trace, StrategyChoice(strategy), options, {&recorder});
    return {std::move(report), recorder.finish()};
}

const Sample& sample_at(const Timeline& timeline, Tick tick) {
    return *(std::ranges::upper_bound(timeline.samples, tick, {}, &Sample::tick) - 1);
}

std::array<std::uint64_t, 6> parts_of(const auto& of, Bytes total) {
    return {raw(total), raw(of.requested), raw(of.rounding), raw(of.pending), raw(of.stranded), raw(of.idle)};
}

std::ptrdiff_t count_at(const auto& spans, Tick tick) {
    return std::ranges::count_if(spans, [tick](const Span& span) { return span.from <= tick && tick < span.to; });
}

TEST_CASE("a page's timeline has the report's breakdown after every event") {
    const std::string strategy = GENERATE("tlsf", "bump", "caching", "caching:expandable_segments=True", "rmm-pool",
                                          "pow2-bins", "best-fit", "direct");
    const Bytes capacity = GENERATE(64_MiB, 4_GiB);
    const bool has_lag = GENERATE(false, true);
    CAPTURE(strategy, raw(capacity), has_lag);
    const Trace trace =
        has_lag ? with_retire_lag(generate("churn:live=20", 1, 200), Nanos{5000}) : generate("pipeline", 1, 200);
    ReplayOptions options{.device = {.capacity = capacity, .page_size = 4_KiB}, .explains = true};
    for (std::size_t number = 0; tick_after(number) < end_tick(trace); ++number) {
        options.moments.push_back(trace.event_numbered(number));
    }
    const auto [report, history] = record(trace, strategy, options);

    REQUIRE(report.explanation.moments.size() >= 200);
    for (const ExplainedMoment& moment : report.explanation.moments) {
        const Sample& sample = sample_at(history.timeline, tick_after(moment.event));
        CAPTURE(moment.event);
        REQUIRE(parts_of(sample, sample.footprint) == parts_of(moment.breakdown, moment.breakdown.total));
    }
    std::uint64_t failures = 0;
    for (const Incident& incident : history.timeline.incidents.at(raw(IncidentKind::OutOfMemory))) {
        failures += incident.count;
    }
    CHECK(failures == report.metrics.oom);
}

TEST_CASE("a thinned timeline keeps both peaks, also one inside an event") {
    const std::string strategy = GENERATE("bump", "caching", "direct", "tlsf");
    const std::size_t most_samples = GENERATE(3U, 100U, kNoThinning);
    CAPTURE(strategy, most_samples);
    const Trace trace = generate("training:layers=2", 3, 3000);
    const auto [report, history] = record(trace, strategy, {}, most_samples);
    const std::vector<Sample>& samples = history.timeline.samples;

    CHECK(samples.size() <= most_samples);
    const Sample peak = std::ranges::max(
        samples, {}, [](const Sample& sample) { return std::pair{sample.footprint, sample.requested}; });
    CHECK(peak.tick == tick_after(report.metrics.peak_event));
    CHECK(parts_of(peak, peak.footprint) == parts_of(report.metrics.at_peak, report.metrics.peak_footprint));
    CHECK(std::ranges::max(samples, {}, &Sample::requested).requested == report.metrics.peak_requested);
}

TEST_CASE("a thinned map keeps to its budget, and is whole where it says") {
    const std::string strategy = GENERATE("tlsf", "direct");
    const Trace trace = generate("churn:live=30", 1, 4000);
    const auto [report, history] = record(trace, strategy, {});
    const RunPicture picture = thin(history, {.blocks = 400, .haze_rows = 8}, explained_ticks(report));
    const std::vector<Tick> whole = picture.whole_ticks.value_or(std::vector<Tick>{});

    CHECK(picture.blocks.kept.size() == 400);
    CHECK(picture.held.kept.size() <= 200);
    CHECK(std::ranges::any_of(picture.blocks.haze, [](std::uint8_t level) { return level > 0; }));
    CHECK(whole.size() > 2);
    CHECK(std::ranges::count(whole, tick_after(report.metrics.peak_event)) == 1);
    for (const Tick tick : whole) {
        CHECK(count_at(picture.blocks.kept, tick) == count_at(history.spans.blocks, tick));
        CHECK(count_at(picture.held.kept, tick) == count_at(history.spans.held, tick));
    }

    const RunPicture tiny = thin(history, {.blocks = 4, .haze_rows = 8}, explained_ticks(report));
    CHECK(tiny.blocks.kept.size() == 4);
    CHECK(std::ranges::count(tiny.whole_ticks.value_or(whole), tick_after(report.metrics.peak_event)) == 0);
}

} // namespace
} // namespace allocsim::test
