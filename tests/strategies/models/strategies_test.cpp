#include "tests/support/property.hpp"
#include "tests/support/traces.hpp"

#include <fmt/format.h>

namespace allocsim::test {

TEST_CASE("best-fit takes the smallest hole and the lowest among equals") {
    // The frees leave holes of 30 at 0, 20 at 31 and 20 at 52.
    CHECK(run("alloc a 30; alloc x 1; alloc b 20; alloc y 1; alloc c 20; alloc z 1; free c; free b; free a;"
              "alloc d 15; alloc e 20; alloc f 21",
              "best-fit")
              .placements == "0:0+30 0:30+1 0:31+20 0:51+1 0:52+20 0:72+1 0:31+15 0:52+20 0:0+21");
}

TEST_CASE("best-fit leaves padding free and passes over a hole that padding would overfill") {
    CHECK(run("alloc a 1; alloc b 5 align=12; alloc c 8 align=8; alloc d 11", "best-fit").placements ==
          "0:0+1 0:12+5 0:24+8 0:1+11");
}

TEST_CASE("direct makes one driver call for each request and each free") {
    const Outcome outcome = run("alloc a 100 align=7; alloc b 50; free a; alloc c 0; alloc d 151; alloc e 150",
                                "direct", with_capacity(200_B));
    CHECK(outcome.placements == "0:0+100 1:0+50 rejected oom 2:0+150");
    CHECK(outcome.metrics().calls(CallKind::Reserve) == 3);
    CHECK(outcome.metrics().calls(CallKind::Release) == 1);
}

TEST_CASE("a request near 2^64 fails as a request under every strategy") {
    const std::uint64_t shortfall =
        GENERATE(0ULL, 1ULL, 15ULL, 63ULL, 4031ULL, 4095ULL, 1ULL << 21U, 1ULL << 58U, 1ULL << 63U);
    const std::string trace = fmt::format("alloc a 4; alloc b {}; free b; alloc c 4", kMaxUint64 - shortfall);
    std::vector<std::string> specs{
        "lds:defects=true", "tlsf:slab-size=1MiB,budget=1GiB",
        "bfc:memory-limit=18446744073709551615,garbage-collection=true,fragmentation-fraction=1",
        "rmm-pool:max-size=18446744073709551360"};
    for (const StrategyInfo& info : built_in_strategies()) {
        specs.emplace_back(info.name);
    }
    for (const std::string& spec : specs) {
        INFO(spec);
        const Outcome outcome = run(trace, spec, {.device = {.page_size = 2_MiB}});
        CHECK(outcome.metrics().failed_requests() == 1);
        CHECK(outcome.metrics().peak_requested == 8_B);
        CHECK(outcome.report.violation_count() == 0);
    }
}

TEST_CASE("a request is rejected unless its alignment divides what the strategy guarantees") {
    const std::string trace = "alloc a 128 align=16; alloc b 128 align=128; alloc c 128 align=8192; alloc d 96 align=3";
    CHECK(run(trace, "tlsf").placements == "0:0+128 rejected rejected rejected");
    CHECK(run(trace, "bump").placements == "0:0+128 rejected rejected rejected");
    CHECK(run(trace, "size-cache").placements == "0:4096+128 1:4096+128 rejected rejected");
    CHECK(run(trace, "pow2-bins").placements == "0:0+128 0:128+128 rejected rejected");
    CHECK(run(trace, "bfc").placements == "0:0+256 0:256+256 rejected rejected");
    CHECK(run(trace, "rmm-pool").placements == "0:0+256 1:0+256 rejected rejected");
    CHECK(run(trace, "lds").placements == "0:0+128 0:128+128 rejected 0:258+96");
}

TEST_CASE("only size-cache grants zero bytes and refusing them is no finding") {
    for (const StrategyInfo& info : built_in_strategies()) {
        const Outcome outcome = run("alloc a 0; free a", info.name);
        CHECK(outcome.placements == (info.name == "size-cache" ? "0:4096+0" : "rejected"));
        CHECK_FALSE(outcome.report.has_finding());
    }
}

TEST_CASE("a fixed range is the capacity in whole pages") {
    const ReplayOptions options{.device = {.capacity = 2500_B, .page_size = 1000_B}};
    const Outcome outcome = run("alloc a 2000; alloc b 1", "best-fit", options);
    CHECK(outcome.placements == "0:0+2000 oom");
    CHECK(outcome.metrics().peak_reserved == 2000_B);
    for (const char* name : {"best-fit", "lds", "tlsf"}) {
        CHECK(run("alloc a 1", name, {.device = {.capacity = 999_B, .page_size = 1000_B}}).report.has_finding());
    }
}

TEST_CASE("lds lets padding holes come back only with its defects") {
    const std::string trace = "alloc a 4 align=4; alloc b 16 align=16; alloc c 12 align=4; alloc d 12 align=4";
    CHECK(run(trace, "lds").placements == "0:0+4 0:16+16 0:4+12 0:32+12");
    CHECK(run(trace, "lds:defects=true").placements == "0:0+4 0:16+16 0:4+12 0:4+12");
}

TEST_CASE("a hole search is the same by a scan and by indexes and with more alignments than indexes") {
    const std::string strategy = GENERATE("lds", "best-fit");
    std::string crowd;
    for (int block = 0; block < 100; ++block) {
        crowd += fmt::format("alloc crowd{} 1;", block);
    }
    check_property(90, [&](Choices& choices) {
        std::string trace;
        for (std::uint64_t block = 0; choices.has_more(); ++block) {
            const std::uint64_t align = 1 + choices.below(choices.one_in(2) ? 60 : 4);
            trace += fmt::format("alloc {} {} align={};", block, align * (1 + block % 3), align);
            trace += block % 2 == 1 ? fmt::format("free {};", block - 1) : "";
        }
        // Only a heap of many tiles is indexed.
        const std::string scanned = run("alloc one 100;" + trace, strategy).placements;
        RC_ASSERT(
            run(crowd + trace, strategy).placements.ends_with(scanned.substr(std::string_view("0:0+100").size())));
    });

    std::string trace = crowd;
    for (int align = 2; align < 50; ++align) {
        trace += fmt::format("alloc x {0} align={0}; free x;", align);
    }
    // The holes are [100, 301) and [303, 505); only the second starts at a multiple of 101.
    trace += "alloc b 201; alloc c 2; alloc d 202; alloc e 1; free b; free d; alloc f 101 align=101";
    CHECK(run(trace, strategy).placements.ends_with(" 0:303+101") == (strategy == "lds"));
    CHECK(run(trace, strategy).placements.ends_with(" 0:101+101") == (strategy == "best-fit"));
}

TEST_CASE("tlsf keeps busy bytes from other queues unless it has the original's defect") {
    const std::string trace = "alloc a 4096; free a after=0:1; alloc b 1024 queue=1; alloc c 1024";
    CHECK(run(trace, "tlsf", with_capacity(4_KiB)).placements == "0:0+4096 oom 0:0+1024");
    CHECK(run(trace, "tlsf:defects=true", with_capacity(4_KiB)).placements == "0:0+4096 0:1024+1024 0:0+1024");
}

TEST_CASE("tlsf with a clean tail serves other queues from bytes that were never granted") {
    const std::string trace = "alloc a 1024; free a after=0:1; alloc b 512 queue=1";
    CHECK(run(trace, "tlsf").placements == "0:0+1024 0:1024+512");
    CHECK(run(trace, "tlsf:tail=merged").placements == "0:0+1024 oom");
    // Here the whole rest has inherited the frontier, though none of it was ever granted.
    CHECK(run("alloc a 1024; free a after=0:1; alloc b 2048; alloc c 512 queue=1", "tlsf").placements ==
          "0:0+1024 0:0+2048 0:2048+512");
}

TEST_CASE("a tlsf taint clears once every free in the block is signalled") {
    const std::string trace = "alloc a 512; alloc b 512; free a after=0:1; free b after=1:1; alloc c 16; signal 0 1;"
                              "alloc d 16 queue=1; signal 1 1; alloc e 16 queue=2";
    const ReplayOptions options{.device = {.capacity = 1_KiB}, .engine = {.stalls = false}};
    CHECK(run(trace, "tlsf:frontier-capacity=1", options).placements == "0:0+512 0:512+512 oom oom 0:0+16");
    CHECK(run(trace, "tlsf:frontier-capacity=1,taint=permanent", options).placements ==
          "0:0+512 0:512+512 oom oom oom");
}

TEST_CASE("a trim makes tlsf apply its deferred frees") {
    // Lists are last in, first out, and a batch is applied newest first.
    const std::string blocks = "alloc a 64; alloc x 16; alloc b 64; alloc y 16; free a;";
    CHECK(run(blocks + "free b; alloc c 64", "tlsf").placements.ends_with(" 0:0+64"));
    CHECK(run(blocks + "trim; free b; alloc c 64", "tlsf").placements.ends_with(" 0:80+64"));
}

TEST_CASE("tlsf searches only its preferred and shortlisted slabs") {
    CHECK(run("alloc a 4096; alloc b 4096; alloc c 4096; free a; free b; free c; alloc d 4096; alloc e 4096",
              "tlsf:slab-size=4096", with_capacity(12_KiB))
              .placements == "0:0+4096 1:0+4096 2:0+4096 0:0+4096 oom");
}

TEST_CASE("settings that contradict each other or the device are refused") {
    CHECK_THROWS_WITH(run("trim", "tlsf:slab-size=1000"), has("not a multiple of the alignment"));
    CHECK_THROWS_WITH(run("trim", "tlsf:slab-size=2k", with_capacity(1_KiB)), has("exceeds the capacity"));
    CHECK_THROWS_WITH(run("trim", "pow2-bins", with_capacity(127_B)), has("min-block: 128 exceeds the capacity"));
}

TEST_CASE("a spelled-out strategy is valid and names itself") {
    CHECK(StrategyChoice("tlsf: slab-size = 1k ,defects=True").spelled_out() ==
          "tlsf:alignment=16,frontier-capacity=8,deferred-free=true,budget=0,slab-size=1024,taint=clears,tail=clean,"
          "defects=true");
    for (const StrategyInfo& info : built_in_strategies()) {
        const std::string spec = StrategyChoice(info.name).spelled_out();
        CHECK(StrategyChoice(spec).spelled_out() == spec);
    }
}

} // namespace allocsim::test
