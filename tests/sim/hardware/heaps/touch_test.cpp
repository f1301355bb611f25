#include "sim/hardware/heaps/pattern.hpp"
#include "sim/studies/fuzz/word_source.hpp"
#include "tests/sim/hardware/heaps/backends.hpp"
#include "tests/support/puppet.hpp"

namespace allocsim::test {
namespace {

ReplayOptions touching(Driver& driver, Reuse reuse = Reuse::Safe) {
    return {.device = {.capacity = 256_MiB}, .engine = {.reuse = reuse}, .driver = &driver, .touches = true};
}

/// Each corruption as `block<other:bytes`, by the blocks' ordinals.
std::string corruptions_of(const Report& report) {
    std::string text;
    for (const Corruption& corruption : report.real.value().touch.value().listed) {
        text += fmt::format("{}<{}:{} ", raw(corruption.block),
                            corruption.other ? std::to_string(raw(*corruption.other)) : "?", raw(corruption.bytes));
    }
    return text;
}

} // namespace

TEST_CASE("a pattern names its block, and differs from its neighbour's in every byte") {
    const std::uint32_t number = GENERATE(0U, 1U, 253U, 254U, 255U, 65'024U, 16'581'374U, 999'999'999U);
    const Address start{GENERATE(4096U, 4097U, 4099U)};
    std::vector<std::byte> bytes(3001);
    write_pattern(bytes, start, pattern_of(BlockId{number}));
    CHECK(std::ranges::count(bytes, std::byte{}) == 0);
    CHECK(find_damage(bytes, start, pattern_of(BlockId{number})).bytes == 0_B);

    write_pattern(std::span(bytes).subspan(1500, 77), start + 1500_B, pattern_of(BlockId{number + 1}));
    const Damage damage = find_damage(bytes, start, pattern_of(BlockId{number}));
    CHECK(damage.bytes == 77_B);
    CHECK(damage.other == BlockId{number + 1});
}

TEST_CASE("on a real heap every strategy leaves the multi-queue sample intact") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const BackendResult result = run_on(backend, {"compare", two_queues(), "--touch", "--json"});
    INFO(backend << result.err);
    REQUIRE(result.status == 0);
    const json comparison = result.report();
    CHECK(comparison["results"].size() == built_in_strategies().size() + (backend == "host" ? 0 : 1));
    for (const json& report : comparison["results"]) {
        INFO(report["strategy"]);
        CHECK(report["backend"] == (backend == "host" ? backend : backend + ":0"));
        CHECK(report["oom"] == 0);
        CHECK(report["violation_count"] == 0);
        // Three inputs are read on both queues.
        CHECK(report["touch"] == json{{"blocks", 7},
                                      {"checks", 10},
                                      {"checked_bytes", 28 << 20},
                                      {"corrupted_blocks", 0},
                                      {"corrupted_bytes", 0},
                                      {"corruptions", json::array()}});
        const json& model = report["hardware"]["model"];
        CHECK((model.is_null() || model["peak_footprint"] == report["peak_footprint"]));
        CHECK((backend != "host" || model["digest"] == report["digest"]));
    }
}

TEST_CASE("immediate reuse corrupts the same bytes of the multi-queue sample every time") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    for (int round = 0; round < (backend == "host" ? 10 : 1); ++round) {
        const BackendResult result = run_on(
            backend, {"replay", two_queues(), "-s", "lds", "--reuse", "immediate", "--touch", "--no-verify", "--json"});
        REQUIRE(result.status == 1);
        const json touch = result.report()["touch"];
        CHECK(touch["corrupted_bytes"] == 9 << 20);
        CHECK(touch["corruptions"][0] ==
              json{{"event", 1}, {"id", "input-1"}, {"queue", 1}, {"bytes", 4 << 20}, {"other_id", "input-2"}});
    }
    CHECK_THAT(run_on(backend, {"replay", two_queues(), "-s", "lds", "--reuse", "immediate", "--touch"}).out,
               has("queue 1 found 4.00 MiB of id 'input-1' overwritten, the first of them by id 'input-2'"));
}

TEST_CASE("a check runs no earlier than a signal or a legal reuse needs it") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const auto [between, corruptions] = GENERATE(table<std::string, std::string>({
        {"", "0<1:59 "},
        {"signal 1 4;", "0<1:59 "},
        {"signal 1 5;", ""},
        {"wait 0 1 4;", "0<1:59 "},
        {"wait 0 1 5;", ""},
        // Neither another queue's wait, nor one by way of it, makes it safe.
        {"wait 2 1 5; wait 0 2 1;", "0<1:59 "},
    }));
    CAPTURE(backend, between);
    const std::unique_ptr<Driver> driver = open_for_test(backend);
    const std::string trace = fmt::format("alloc a 99; free a after=1:5; {} alloc b 200; signal 1 5", between);
    CHECK(corruptions_of(run(trace, placing({{3, 99}, {43, 200}}), touching(*driver)).report) == corruptions);
}

TEST_CASE("other work on its queue does not bring a check forward") {
    const std::unique_ptr<Driver> driver = open_for_test("host");
    const char* trace = "alloc a 100; free a after=1:5; alloc b 100 queue=1; free b; alloc c 100; signal 1 5";
    CHECK(corruptions_of(run(trace, placing({{0, 100}, {500, 100}, {0, 100}}), touching(*driver)).report) ==
          "0<2:100 ");
}

TEST_CASE("a request that failed in the recording takes its bytes over like any other") {
    const std::unique_ptr<Driver> driver = open_for_test("host");
    const Trace trace = read_lines(R"({"op":"alloc","id":1,"size":256}
{"op":"free","id":1,"after":[[0,1]]}
{"op":"alloc","id":2,"size":256,"failed":true}
{"op":"alloc","id":3,"size":256,"queue":1}
)")
                            .trace;
    const Outcome outcome = run(trace, StrategyChoice("rmm-pool"), touching(*driver));
    CHECK(outcome.placements == "0:0+256 0:0+256 0:0+256");
    CHECK(outcome.report.real.value().touch.value().blocks == 3);
    CHECK_FALSE(outcome.report.has_finding());
}

TEST_CASE("touching finds an overlap in a block that stays live, and spares bytes that are not held") {
    const std::unique_ptr<Driver> driver = open_for_test("host");
    const Report report = run("alloc a 100; alloc b 100; alloc c 100000; free c",
                              placing({{0, 100}, {60, 100}, {900, 100'000}}), touching(*driver))
                              .report;
    CHECK(corruptions_of(report) == "0<1:40 ");
    CHECK(report.real.value().touch.value().blocks == 2);
    CHECK(report.violation_count() == 2);
}

TEST_CASE("mappings need not be whole granules") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    // Blocks of an odd size side by side, each mapped for itself, so that neighbours share granules.
    constexpr Bytes kSize{1'500'001};
    Segment home;
    const auto offset_of = [&](std::uint32_t request) { return Offset{raw(kSize) * (request % 4)}; };
    const Puppet puppet{.allocate =
                            [&](const StrategyContext& context, std::uint32_t request) {
                                home = request == 0 ? context.device.reserve_addresses(7_MiB).value() : home;
                                REQUIRE(context.device.map(home, offset_of(request), kSize));
                                return Placement{offset_of(request), kSize, {home.id, request}};
                            },
                        .free = [&](const StrategyContext& context,
                                    Handle handle) { context.device.unmap(home, offset_of(handle.token), kSize); }};
    const std::unique_ptr<Driver> driver = open_for_test(backend);
    const Report report = run("alloc a 1500001; alloc b 1500001; alloc c 1500001; alloc d 1500001; free b; free a;"
                              "alloc e 1500001; alloc f 1500001; free c; free f",
                              puppet, touching(*driver))
                              .report;
    CHECK_FALSE(report.has_finding());
    CHECK(report.real.value().touch.value().checks == 6);
}

TEST_CASE("on random traces bytes are corrupted only where the verifier sees a hazard") {
    const std::string backend = GENERATE("host", "cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const std::unique_ptr<Driver> driver = open_for_test(backend);
    std::vector<std::string> specs{"tlsf", "lds", "rmm-pool", "direct", "bump", "caching:expandable_segments=True"};
    specs.emplace_back(backend == "host" ? "size-cache" : "driver-pool");
    std::uint64_t corrupted_runs = 0;
    for (std::uint64_t number = 0; number < 10 * specs.size(); ++number) {
        const StrategyChoice strategy(specs[number % specs.size()]);
        with_words(1, number, [&](const TrialWords& words) {
            CAPTURE(backend, number, strategy.as_written());
            // Small blocks keep it quick, and a larger device lets the coarser strategies serve them.
            const Trace trace = trace_of(decode_trial(words, {strategy}, {.capacity = 256_KiB}).draft);
            ReplayOptions options = touching(*driver);
            options.device.capacity = strategy.info().name == "caching" || strategy.info().needs_gpu ? 64_MiB : 512_KiB;
            const Report safe = replay(trace, strategy, options);
            CHECK(safe.violation_count() + safe.corrupted_blocks() == 0);
            CHECK((backend != "host" || safe.real.value().predicted.value().digest == safe.metrics.digest));
            if (!strategy.info().needs_gpu) {
                options.engine.reuse = Reuse::Immediate;
                const Report unsafe = replay(trace, strategy, options);
                CHECK((unsafe.corrupted_blocks() == 0 || unsafe.violation_count() > 0));
                corrupted_runs += unsafe.corrupted_blocks() > 0 ? 1U : 0U;
            }
        });
    }
    CHECK(corrupted_runs >= 5);
}

} // namespace allocsim::test
