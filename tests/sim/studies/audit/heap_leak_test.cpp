#include "sim/studies/audit/heap_leak.hpp"
#include "strategies/plugin/loader.hpp"
#include "tests/support/project.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

/// The faulty plugin loses the first block's segment. Nothing runs out, and a block stays live and another busy.
constexpr std::string_view kLostSegment = R"({"op":"alloc","id":1,"size":200}
{"op":"alloc","id":2,"size":16}
{"op":"free","id":1,"after":[[0,1],[1,1]]}
)";

std::string leaking_spec() { return plugin_spec("faulty") + ",fault=leak"; }

} // namespace

TEST_CASE("replay finds a leak that the trace itself does not show") {
    const Scratch scratch;
    const std::string trace = scratch.write("t.jsonl", kLostSegment);
    const json report = json_of({"replay", trace, "-s", leaking_spec(), "--capacity", "1024"}, 1);
    CHECK(report["oom"] == 0);
    CHECK(report["leak"] == json{{"event", nullptr}, {"size", 1024}, {"align", 1}, {"capacity", nullptr}});
    CHECK_THAT(run_program({"replay", trace, "-s", leaking_spec()}).out, has("leaks") && has("after the trace"));
    CHECK(json_of({"replay", trace, "-s", leaking_spec(), "--capacity", "1001"}, 1)["leak"]["size"] == 992);

    CHECK(json_of({"replay", trace, "-s", plugin_spec("faulty")}).at("leak").is_null());
    CHECK_FALSE(json_of({"replay", trace, "-s", leaking_spec(), "--no-verify"}).contains("leak"));
}

TEST_CASE("replay names the event at which an empty heap refuses") {
    const Scratch scratch;
    const std::string trace = scratch.write("t.jsonl", std::string(kLostSegment) + R"({"op":"free","id":2}
{"op":"signal","queue":0,"value":1}
{"op":"signal","queue":1,"value":1}
{"op":"alloc","id":3,"size":800}
)");
    CHECK(json_of({"replay", trace, "-s", leaking_spec(), "--capacity", "1024"}, 1)["leak"] ==
          json{{"event", 6}, {"size", 800}, {"align", 1}, {"capacity", nullptr}});
    // A new heap refuses that too.
    CHECK(json_of({"replay", trace, "-s", plugin_spec("faulty"), "--capacity", "512"}, 1).at("leak").is_null());
}

TEST_CASE("a loss cannot hide beside a largest block that is far below the capacity") {
    const Scratch scratch;
    const std::string trace = scratch.write("t.jsonl", brief_blocks(0, 6100));
    const std::string spec = plugin_spec("aging") + ",fault=small-lost";
    CHECK(json_of({"replay", trace, "-s", spec}, 1)["leak"] ==
          json{{"event", nullptr}, {"size", raw(16_MiB)}, {"align", 1}, {"capacity", raw(16_MiB)}});
    CHECK(json_of({"replay", trace, "-s", spec, "--capacity", "16MiB"}, 1)["leak"].at("capacity").is_null());
    CHECK(json_of({"replay", two_queues(), "-s", spec}).at("leak").is_null());
}

TEST_CASE("compare ranks a leaking plugin below one that wastes more") {
    const Project project;
    project.write("t.jsonl", kLostSegment);
    const std::string command = R"(allocsim compare t.jsonl -s "$1" -s caching --capacity 4MiB)";
    CHECK(ranking(json::parse(project.expect(0, command + " --json", {plugin_spec("faulty")}))) ==
          Words{"plugin", "caching"});
    const json comparison = json::parse(project.expect(0, command + " --json", {leaking_spec()}));
    CHECK(ranking(comparison) == Words{"caching", "plugin"});
    CHECK(comparison["results"][1]["leak"]["size"] == 4 << 20);
    CHECK_THAT(project.expect(0, command + " --html p.html", {leaking_spec()}),
               has("leaks") && has("a new heap serves") && has("Best: caching"));
    CHECK_THAT(project.read("p.html"), has("the strategy leaks"));
}

TEST_CASE("a leak is found in any rank") {
    const Project project;
    project.write("a.jsonl", allocs_of({1000}));
    project.write("b.jsonl", kLostSegment);
    CHECK_THAT(project.expect(1, R"(allocsim replay a.jsonl b.jsonl -s "$1")", {leaking_spec()}),
               has("1 of 2 ranks fails. The worst is b.jsonl: the strategy leaks"));
}

TEST_CASE("the check for leaks passes every strategy that recovers") {
    const std::string sample =
        source_path(GENERATE("traces/samples/two_queues.jsonl", "traces/samples/h200_train_oom.pickle.zst"));
    const PreparedTrace prepared(TraceSource{sample}, {.retire_lag = Nanos{1'000'000}}, {});
    const ReplayOptions options = with_capacity(GENERATE(6_MiB + 1_B, 500_MiB, kUnknownCapacity));
    std::size_t checked = 0;
    for (const StrategyInfo& info : built_in_strategies()) {
        INFO(info.name);
        if (const StrategyChoice strategy(info.name); run(sketch("alloc a 1"), strategy).report.traits.recovers) {
            CHECK_FALSE(find_heap_leak(prepared.trace(), strategy, options));
            ++checked;
        }
    }
    CHECK(checked >= 4);
    CHECK_FALSE(find_heap_leak(prepared.trace(), choose_strategy(plugin_spec("example_plugin")), options));
}

} // namespace allocsim::test
