#include "sim/render/check.hpp"
#include "sim/render/notices.hpp"
#include "sim/render/replay.hpp"
#include "sim/render/sweep.hpp"
#include "sim/studies/fit/fit.hpp"
#include "sim/studies/replay/replay.hpp"
#include "sim/studies/sweep/sweep.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/reports.hpp"

#include <fmt/ranges.h>

namespace allocsim::test {
namespace {

TEST_CASE("a study needs no command line, and tells its listener of warnings and stages") {
    const Scratch scratch;
    const std::string path =
        scratch.write("a.jsonl", "{\"op\":\"alloc\",\"id\":1,\"size\":4096}\n{\"op\":\"free\",\"id\":1}\n");
    std::vector<Notice> heard;
    Words stages;
    const Listener listener{[&](const Notice& notice) { heard.push_back(notice); },
                            [&](std::string_view stage) {
                                stages.emplace_back(stage);
                                return Progress{};
                            }};
    const Fits result =
        study(FitRequest{{{path}}, {.retire_lag = Nanos{5}}, {StrategyChoice("direct")}, 1_KiB}, listener);

    CHECK(result.fits.at(0).capacity == 4_KiB);
    CHECK(stages == Words{"reading", "fitting"});
    REQUIRE(heard == std::vector<Notice>{{"the trace has no times", Hint::AboutRetireLag}});
    CHECK(result.prepared().notices == heard);
    CHECK_THAT(warnings_of(result.prepared()).at(0), has("so under --retire-lag only a stall"));
}

TEST_CASE("a study's error gains its option only when it is rendered") {
    try {
        study(ReplayRequest{.source = {source_path("traces/samples/two_queues.jsonl")}, .moments = {"999"}});
        FAIL("there is no such event");
    } catch (const InputError& error) {
        CHECK(std::string_view(error.what()).starts_with("there is no event 999"));
        CHECK(error_text(error) == std::string("--at: ") + error.what());
    }
}

Results sweep_of_the_sample() {
    return study(SweepRequest{{{{"sample", source_path("traces/samples/two_queues.jsonl")}},
                               {{"tlsf", StrategyChoice("tlsf")}},
                               {std::nullopt},
                               {}}});
}

ResultRow with_figure(ResultRow row, Metric metric, std::uint64_t figure) {
    row.figures.at(raw(metric)) = figure;
    return row;
}

TEST_CASE("every metric of the table is in the report, the results and the CSV, and can be judged") {
    const auto [prepared, report] = study(ReplayRequest{{source_path("traces/samples/two_queues.jsonl")}});
    const Results results = sweep_of_the_sample();
    const json of_run = json::parse(replay_json(prepared, report));
    const json of_row = json::parse(results_json(results))["results"][0];
    for (const MetricInfo& info : kMetrics) {
        INFO(info.key);
        const json::json_pointer place(fmt::format("/{}", fmt::join(split_at(info.key, '.'), "/")));
        const std::uint64_t value = info.of({prepared, report});
        CHECK(of_row.value(place, std::uint64_t{0}) == value);
        CHECK((info.in_report == InReport::Yes ? of_run.at(place) == value : !of_run.contains(place)));
        CHECK_THAT(results_csv(results), has("," + std::string(info.key) + ","));

        const ResultRow risen = with_figure(results.rows.at(0), metric_of(info), value + 2);
        CHECK(judge(results.rows.data(), &risen, {{metric_named(info.key), {1}}}).standing == Standing::Worse);
    }
}

} // namespace
} // namespace allocsim::test
