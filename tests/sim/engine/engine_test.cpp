#include "sim/studies/shared/cost_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/puppet.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/retire_lag.hpp"

namespace allocsim::test {
namespace {

/// The requests (`?`) and the delivered frees (their request's number), in the order that a strategy saw them.
std::string calls_seen(std::string_view trace, Understands understands, Reuse reuse = Reuse::Safe) {
    std::string calls;
    const Puppet puppet{.traits = {.understands = understands},
                        .allocate =
                            [&](const StrategyContext& context, std::uint32_t request) {
                                calls += '?';
                                return Placement{Offset{}, 1_B, {context.device.reserve(1_B)->id, request}};
                            },
                        .free = [&](const StrategyContext&, Handle handle) { calls += std::to_string(handle.token); },
                        .trim = [&](const StrategyContext&) { calls += '|'; }};
    run(trace, puppet, {.engine = {.reuse = reuse}});
    return calls;
}

} // namespace

TEST_CASE("a free is held back until the strategy understands the rest of its frontier") {
    const char* trace = "alloc a 1; free a after=0:1,1:1; trim; signal 1 1; trim; signal 0 1; trim";
    CHECK(calls_seen(trace, Understands::Frontiers) == "?0|||");
    CHECK(calls_seen(trace, Understands::StreamOrder) == "?|0||");
    CHECK(calls_seen(trace, Understands::Nothing) == "?||0|");
    CHECK(calls_seen(trace, Understands::Nothing, Reuse::Immediate) == "?0|||");
}

TEST_CASE("frees that one signal completes are delivered in the order they were made") {
    CHECK(calls_seen("alloc a 1; alloc b 1; alloc c 1; alloc d 1; free c after=0:3; free a after=1:1,0:1;"
                     "free d after=0:9; free b after=0:2; signal 1 1; trim; signal 0 3",
                     Understands::Nothing) == "????|201");
}

TEST_CASE("neither a wait nor a falling signal changes what is delivered") {
    CHECK(calls_seen("alloc a 1; free a after=1:1; wait 0 1 1; trim", Understands::Nothing) == "?|");
    CHECK(calls_seen("signal 0 5; signal 0 1; alloc a 1; free a after=0:5; trim", Understands::Nothing) == "?0|");
}

TEST_CASE("a request that failed in the recording is freed at once") {
    const Outcome outcome = run("alloc a 64 failed=true; alloc b 32", "lds");
    CHECK(outcome.placements == "0:0+64 0:0+32");
    CHECK(outcome.metrics().peak_requested == 64_B);
    CHECK(outcome.report.violation_count() == 0);
}

TEST_CASE("the free of a failed request is skipped and the run goes on") {
    const Outcome outcome = run("alloc a 60; alloc b 60; free b after=0:1; alloc c 60; alloc d 40; signal 0 1", "lds",
                                with_capacity(100_B));
    CHECK(outcome.placements == "0:0+60 oom oom 0:60+40");
    CHECK(outcome.metrics().stalls == 0);
}

TEST_CASE("a starved request stalls for each signal that completes a busy entry") {
    // The signals at 150 and 200 complete nothing, and the one at 900 is not needed.
    const char* trace = "alloc a 40; alloc b 40; alloc c 20; free a after=0:2; free b after=1:1; free c after=0:3;"
                        "alloc d 80 t=100; signal 0 1 t=150; signal 2 1 t=200; signal 1 1 t=300; signal 0 2 t=700;"
                        "signal 0 3 t=900";
    const char* strategy = GENERATE("lds", "direct");
    const Outcome outcome = run(trace, strategy, with_capacity(100_B));
    CHECK(outcome.metrics().oom == 0);
    CHECK(outcome.metrics().stalls == 2);
    CHECK(outcome.metrics().stall_time == Nanos{600});
    CHECK(outcome.report.violation_count() == 0);

    const Outcome impatient = run(trace, strategy, {.device = {.capacity = 100_B}, .engine = {.stalls = false}});
    CHECK(impatient.metrics().oom == 1);
    CHECK(impatient.metrics().stalls == 0);
}

TEST_CASE("a stall advances a queue no further than an earlier free named") {
    // The one signal serves twice, and the second time it has already happened.
    const Outcome outcome = run("alloc a 100; free a after=0:1; alloc b 100 t=10; free b after=0:2; alloc c 100 t=20;"
                                "signal 0 9 t=50",
                                "lds", with_capacity(100_B));
    CHECK(outcome.placements == "0:0+100 0:0+100 0:0+100");
    CHECK(outcome.metrics().stalls == 2);
    CHECK(outcome.metrics().stall_time == Nanos{40});
}

TEST_CASE("a request does not stall for a ceiling of the strategy's own or for released bytes") {
    const char* trace = "alloc a 64; free a after=0:1; alloc b 64; alloc c 64; signal 0 1";
    CHECK(run(trace, "tlsf:budget=100").metrics().stalls == 0);
    CHECK(run(trace, "tlsf:budget=100", with_capacity(100_B)).metrics().stalls == 1);
    const Outcome released =
        run(trace, "direct", {.device = {.capacity = 100_B}, .engine = {.reuse = Reuse::Immediate}});
    CHECK(released.metrics().oom == 1);
    CHECK(released.metrics().stalls == 0);
}

TEST_CASE("a free in a segment that is already released causes no stall") {
    const Puppet puppet{.allocate = [](const StrategyContext& context, std::uint32_t request) {
        if (request > 0) {
            return Placement::refused(Status::OutOfMemory);
        }
        const Segment segment = *context.device.reserve(1_B);
        context.device.release(segment);
        return Placement{Offset{}, 1_B, {segment.id}};
    }};
    CHECK(run("alloc a 1; free a after=0:1; alloc b 1; signal 0 1", puppet).metrics().stalls == 0);
}

TEST_CASE("a retire lag keeps frees busy for that long") {
    const auto lagged = [](const char* trace, const char* strategy, const ReplayOptions& options = {}) {
        return run(with_retire_lag(sketch(trace), Nanos{100}), StrategyChoice(strategy), options);
    };
    CHECK(lagged("alloc a 16; free a t=10; alloc b 16 t=109; alloc c 16 t=110", "lds").placements ==
          "0:0+16 0:16+16 0:0+16");
    // The free's own queue runs in order, and recorded signals say nothing about the lag.
    CHECK(lagged("alloc a 16; free a; alloc b 16", "tlsf").placements == "0:0+16 0:0+16");
    CHECK(lagged("alloc a 16; free a; signal 0 99; alloc b 16 queue=1", "tlsf").placements == "0:0+16 0:16+16");
    CHECK(lagged("alloc a 16; free a after=0:1; signal 0 1; alloc b 16", "lds").placements == "0:0+16 0:0+16");

    const Outcome starved =
        lagged("alloc a 16; free a; alloc b 16 t=30; free b; alloc c 99 t=500", "lds", with_capacity(16_B));
    CHECK(starved.metrics().stall_time == Nanos{70});
    CHECK(starved.metrics().first_oom->event == 4);
}

TEST_CASE("an observer can stop a run early") {
    struct FirstChunkOnly final : RunObserver {
        Flow take(const RunChunk& chunk) override {
            events = chunk.end_event;
            return Flow::Stop;
        }
        std::size_t events = 0;
    } observer;
    const Trace trace = generate("churn", 1, 5000);
    const Report report = replay(trace, StrategyChoice("direct"), {}, {&observer});
    CHECK(observer.events < trace.events.size());
    CHECK(report.metrics.calls(CallKind::Reserve) == observer.events);
}

TEST_CASE("the model device places segments nearest to its origin and apart") {
    const auto addresses = [](AddressOrder order) {
        ModelDevice device({.address_order = order});
        const Segment first = *device.reserve(3_MiB);
        const Segment second = *device.reserve(1_B);
        device.release(first);
        const Segment too_large_for_the_gap = *device.reserve(5_MiB);
        const Segment in_the_gap = *device.reserve(2_MiB);
        CHECK(in_the_gap.id == SegmentId{3});
        std::vector<std::int64_t> mebibytes;
        for (const Segment& segment : {first, second, too_large_for_the_gap, in_the_gap}) {
            mebibytes.push_back((static_cast<std::int64_t>(segment.address) - 0x7f0000000000) / (1 << 20));
        }
        return mebibytes;
    };
    CHECK(addresses(AddressOrder::Rising) == std::vector<std::int64_t>{0, 6, 10, 0});
    CHECK(addresses(AddressOrder::Falling) == std::vector<std::int64_t>{-4, -8, -16, -2});
}

TEST_CASE("the model device counts whole pages and mapped bytes against its capacity") {
    ModelDevice device({.capacity = 300_B, .page_size = 100_B});
    const Segment plain = *device.reserve(101_B);
    CHECK_FALSE(device.reserve(101_B));
    const Segment addresses = *device.reserve_addresses(1_GiB);
    CHECK(addresses.id == SegmentId{1});
    CHECK(device.map(addresses, Offset{}, 100_B));
    CHECK_FALSE(device.map(addresses, Offset{100}, 100_B));
    device.release(plain);
    device.unmap(addresses, Offset{}, 100_B);
    CHECK(device.reserve(300_B));

    constexpr Bytes kLargest = ModelDeviceOptions::kMaxCapacity;
    CHECK(ModelDevice({.capacity = kLargest}).reserve(kLargest));
}

TEST_CASE("driver time follows the cost file") {
    const Scratch scratch;
    const Costs costs = load_costs(scratch.write("c.json", R"({"reserve": {"base_ns": 7, "per_mib_ns": 10}})"));
    CHECK(run("alloc a 2621440; free a", "direct", {.engine = {.costs = costs}}).metrics().driver_time ==
          Nanos{7 + 25 + 26'000});
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", R"({"reserv": {}})")), has("did you mean 'reserve'"));
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", R"({"map": {"base_ns": -1}})")), has("map: base_ns is not"));
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", R"({"version": 2})")), has("version 2 is newer"));
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", "{\n,")), has("line 2"));
}

} // namespace allocsim::test
