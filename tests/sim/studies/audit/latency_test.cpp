#include "sim/studies/audit/call_meter.hpp"
#include "sim/studies/audit/latency.hpp"
#include "tests/support/project.hpp"
#include "tests/support/traces.hpp"

#include <fmt/format.h>

#include <list>

namespace allocsim::test {
namespace {

std::int64_t made_up_time = 0;

/// A reading takes 30 ns.
std::int64_t made_up_clock() { return made_up_time += 30; }

/// What a request takes, given the numbers of the run and of the request.
using TimeScript = std::function<std::int64_t(int, int)>;

/// Takes 5 ns to free a block, and a kilobyte of the host for each that is live.
class Dawdler final : public Strategy {
public:
    Dawdler(const TimeScript& script, int run_number) : script_(script), run_(run_number) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Placement allocate(const Request& request) override {
        made_up_time += script_(run_, requests_++);
        books_.emplace_back();
        return {Offset{}, request.size, {SegmentId{0}, 0}};
    }

    void free(Handle /*handle*/, QueueId /*queue*/, Frontier /*after*/) override {
        made_up_time += 5;
        books_.pop_back();
    }

private:
    const TimeScript& script_;
    int run_;
    int requests_ = 0;
    std::list<std::array<char, 1000>> books_;
};

/// Of that many requests, and then their frees.
Latency dawdling(int requests, const TimeScript& script) {
    std::string lines;
    for (int event = 0; event < 2 * requests; ++event) {
        lines += event < requests ? fmt::format("{{\"op\":\"alloc\",\"id\":{},\"size\":1}}\n", event)
                                  : fmt::format("{{\"op\":\"free\",\"id\":{}}}\n", event - requests);
    }
    int runs = 0;
    const StrategyInfo info{.name = "dawdler", .summary = {}, .create = [&](const StrategyContext& /*context*/) {
                                return std::make_unique<Dawdler>(script, runs++);
                            }};
    return find_latency(read_lines(lines).trace, StrategyChoice(info, "dawdler"), {}, {}, made_up_clock);
}

} // namespace

TEST_CASE("latency has the percentiles of each kind of call without the clock's overhead") {
    const Latency latency = dawdling(2000, [](int /*run*/, int request) { return (request + 500) % 2000 / 10 + 1; });
    const auto [allocate, release, other] = latency.by_call;
    CHECK(latency.clock_overhead == Nanos{30});
    CHECK(allocate.calls == 2000);
    CHECK(allocate.median == Nanos{100});
    CHECK(allocate.p99 == Nanos{198});
    CHECK(allocate.p999 == Nanos{200});
    CHECK(allocate.worst == Nanos{200});
    CHECK(allocate.worst_event == 1490);
    CHECK(release.calls == 2000);
    CHECK(release.median == Nanos{5});
    CHECK(release.worst == Nanos{5});
    CHECK(other.calls == 0);
}

TEST_CASE("a percentile of latency is within a hundredth at any scale") {
    const std::int64_t time = GENERATE(values<std::int64_t>({255, 256, 511, 1000, 123'456, 98'765'432'101}));
    const CallLatency allocate = dawdling(3, [&](int /*run*/, int /*request*/) { return time; }).by_call[0];
    CHECK(allocate.worst == Nanos{static_cast<std::uint64_t>(time)});
    CHECK(allocate.median <= allocate.worst);
    CHECK(raw(allocate.median) * 101 > raw(allocate.worst) * 100);
}

TEST_CASE("the worst latency is that of a call that is slow in every run") {
    const int requests = GENERATE(50, 20'000);
    const Latency latency = dawdling(requests, [&](int run_number, int request) {
        const bool is_interrupted = request % 40 == run_number;
        return (request == requests - 5 ? 900 : 10) + (is_interrupted ? 1'000'000 : 0);
    });
    const CallLatency allocate = latency.by_call[0];
    CHECK(allocate.median == Nanos{10});
    CHECK(allocate.p999 <= Nanos{900});
    CHECK(allocate.worst == Nanos{900});
    CHECK(allocate.worst_event == static_cast<std::size_t>(requests - 5));
}

TEST_CASE("a stopwatch leaves out what is set aside and times a call within that by itself") {
    Stopwatch watch(made_up_clock);
    Nanos inner;
    const Nanos outer = watch.time([&] {
        made_up_time += 3;
        watch.aside([&] {
            made_up_time += 1000;
            inner = watch.time([] { made_up_time += 40; });
        });
        made_up_time += 4;
    });
    CHECK(outer == Nanos{7});
    CHECK(inner == Nanos{40});
}

TEST_CASE("host memory is what the strategy holds at its fullest") {
    const std::optional<Bytes> memory = dawdling(500, [](int /*run*/, int /*request*/) { return 0; }).host_memory;
#if defined(__GLIBC__) && !defined(ALLOCSIM_SANITIZE)
    CHECK(memory >= Bytes{500'000});
    CHECK(memory < Bytes{530'000});
#else
    CHECK_FALSE(memory);
#endif
}

#if defined(__GLIBC__) && !defined(ALLOCSIM_SANITIZE)
TEST_CASE("a plugin's host memory leaves out the adapter's record of each block") {
    const Scratch scratch;
    const std::string trace = scratch.path("t.atb");
    REQUIRE(run_program({"gen", "churn:live=10000,max-size=4KiB", "--events", "10000", "-o", trace}).status == 0);
    const json report = json_of({"replay", trace, "-s", plugin_spec("aging"), "--latency"});
    // Each of its blocks and holes has a node of 64 bytes. A record has 32.
    const auto blocks = json_of({"info", trace})["peak_live_blocks"].get<std::uint64_t>();
    CHECK(report["latency"]["host_memory"] >= 64 * blocks);
    CHECK(report["latency"]["host_memory"] < 90 * blocks);
}
#endif

TEST_CASE("a strategy places alike while it is timed") {
    const Trace trace = read_lines(read_bytes(two_queues())).trace;
    for (const StrategyInfo& info : built_in_strategies()) {
        for (const Bytes capacity : {8_MiB, 1_GiB}) {
            INFO(info.name);
            const StrategyChoice strategy(info.name);
            ReplayOptions options = with_capacity(capacity);
            const Outcome plain = run(trace, strategy, options);
            std::uint64_t requests = 0;
            CallMeter meter(made_up_clock,
                            [&](const TimedCall& call) { requests += call.kind == StrategyCall::Allocate ? 1U : 0U; });
            options.engine.interposer = &meter;
            const Outcome timed = run(trace, strategy, options);
            CHECK(timed.placements == plain.placements);
            CHECK(timed.metrics().queue_waits == plain.metrics().queue_waits);
            CHECK(requests == trace.name_values.size() + plain.metrics().stalls);
        }
    }
}

TEST_CASE("latency adds one key to a report and changes no other") {
    const std::string trace =
        source_path(GENERATE("traces/samples/two_queues.jsonl", "traces/samples/h200_train.pickle.zst"));
    json report = json_of({"replay", trace, "--latency"});
    const json allocate = report["latency"]["allocate"];
    CHECK(allocate["calls"] == report["trace"]["allocs"]);
    CHECK(allocate["median_ns"] <= allocate["p99_ns"]);
    CHECK(allocate["p99_ns"] <= allocate["p999_ns"]);
    CHECK(allocate["p999_ns"] <= allocate["worst_ns"]);
    CHECK(allocate["worst_event"] < report["trace"]["events"]);
    report.erase("latency");
    CHECK(report == json_of({"replay", trace}));
}

TEST_CASE("compare and a replay of ranks show latency") {
    const json comparison = json_of({"compare", two_queues(), "--latency", "-j", "4"});
    for (const json& report : comparison["results"]) {
        CHECK(report["latency"]["allocate"]["calls"] == report["trace"]["allocs"]);
    }
    CHECK_THAT(run_program({"compare", two_queues(), "--latency"}).out, has("host memory") && has("99.9%"));
    CHECK_THAT(run_program({"replay", two_queues(), "--latency"}).out, has("host memory") && has("99.9%"));
    const Project project;
    project.write("a.jsonl", allocs_of({1}));
    project.write("b.jsonl", allocs_of({1, 2}));
    CHECK_THAT(project.expect(0, "allocsim replay a.jsonl b.jsonl --latency"), has("worst rank") && has("99.9%"));
}

} // namespace allocsim::test
