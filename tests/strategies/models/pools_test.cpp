#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

OomCause first_cause(const Outcome& outcome) { return outcome.metrics().first_oom.value().cause; }

} // namespace

TEST_CASE("bfc grants a whole chunk unless a cut saves half of it or the slack") {
    CHECK(run("alloc a 1048577; alloc b 1", "bfc").placements == "0:0+2097152 1:0+256");
    CHECK(run("alloc a 1048576", "bfc").placements == "0:0+1048576");
    CHECK(run("alloc a 3072", "bfc:memory-limit=4096,fragmentation-fraction=0.25").placements == "0:0+3072");
    CHECK(run("alloc a 3073", "bfc:memory-limit=4096,fragmentation-fraction=0.25").placements == "0:0+4096");
    // The slack rounds down to 0 here, and an exact fit still leaves no empty chunk.
    CHECK(run("alloc a 512; free a; alloc b 512", "bfc:memory-limit=512,fragmentation-fraction=0.001").placements ==
          "0:0+512 0:0+512");
}

TEST_CASE("bfc's two-ended pool tries its holes before its gap") {
    const auto placed = [](const std::string& end) {
        return run("alloc a 2048; alloc b 1024; free a; alloc c 512; alloc d 1536; alloc e 768",
                   "bfc:allow-growth=false,spatial-partitioning=" + end, with_capacity(4_KiB))
            .placements;
    };
    CHECK(placed("off") == "0:0+2048 0:2048+1024 0:3072+512 0:0+2048 oom");
    CHECK(placed("lower") == "0:0+2048 0:2048+1024 0:0+512 0:512+1536 0:3072+1024");
    // The upper end cuts the gap exactly.
    CHECK(placed("upper") == "0:2048+2048 0:1024+1024 0:3584+512 0:2048+1536 0:256+768");
}

TEST_CASE("bfc takes the capacity as its limit and nothing before the first request") {
    CHECK(run("alloc a 1", "bfc:allow-growth=false", with_capacity(1000_B)).metrics().peak_reserved == 768_B);
    CHECK(run("trim", "bfc:allow-growth=false").metrics().peak_reserved == 0_B);
    CHECK(run("alloc a 1", "bfc:memory-limit=0").placements == "oom");
}

TEST_CASE("bfc goes on shrinking a refused segment where rounding would stall it") {
    // 2304 times 0.9 rounds up to 2304 again.
    const Outcome outcome = run("alloc a 256; alloc b 2048", "bfc:memory-limit=2304", with_capacity(1_KiB));
    CHECK(outcome.placements == "0:0+256 oom");
    CHECK(outcome.metrics().peak_reserved == 1_KiB);
}

TEST_CASE("the step of bfc survives more doublings than it has bits") {
    // The device refuses the large request, but only after the idle segment has been collected for it.
    std::string trace;
    for (int round = 0; round < 100; ++round) {
        trace += "alloc a 256; free a; alloc b 8192; free b;";
    }
    const Outcome outcome = run(trace, "bfc:memory-limit=1GiB,garbage-collection=true", with_capacity(4_KiB));
    CHECK(outcome.placements.ends_with(" 99:0+256 oom"));
    CHECK(outcome.metrics().calls(CallKind::Release) == 100);
}

TEST_CASE("a pool blames its ceiling only if that is below the capacity") {
    const std::string name = GENERATE("bfc:memory-limit=", "rmm-pool:max-size=");
    const std::string trace = "alloc a 1024; free a after=1:1; alloc b 1024; signal 1 1";
    const Outcome below = run(trace, name + "1024", with_capacity(2_KiB));
    CHECK(below.placements == "0:0+1024 oom");
    CHECK(first_cause(below) == OomCause::Pending);
    CHECK(below.metrics().first_oom->ceiling == 1_KiB);
    CHECK(below.metrics().stalls == 0);

    const Outcome level = run(trace, name + "1024", with_capacity(1_KiB));
    CHECK(level.placements == "0:0+1024 0:0+1024");
    CHECK(level.metrics().stalls == 1);
    CHECK(first_cause(run("alloc a 4096", name + "2048", with_capacity(1_KiB))) == OomCause::Capacity);
}

TEST_CASE("rmm-pool reuses busy bytes on their own queue and waits to borrow them") {
    const std::string freed = "alloc a 512; alloc b 512; free a after=0:7; free b after=0:3;";
    const Outcome own = run(freed + "alloc c 512", "rmm-pool:initial-size=1024");
    CHECK(own.placements.ends_with(" 0:0+512"));
    CHECK(own.metrics().queue_waits == 0);

    const Outcome borrowed = run(freed + "alloc c 512 queue=1; alloc d 512", "rmm-pool:initial-size=1024");
    CHECK(borrowed.placements.ends_with(" 0:0+512 0:512+512"));
    CHECK(borrowed.metrics().queue_waits == 1);
    CHECK(borrowed.report.violation_count() == 0);
}

TEST_CASE("rmm-pool gets a free once the other queues of its frontier have signalled") {
    CHECK(run("alloc a 256; free a after=0:1,1:1; alloc b 256; signal 1 1; alloc c 256", "rmm-pool").placements ==
          "0:0+256 1:0+256 0:0+256");
}

TEST_CASE("rmm-pool waits for the queues that its lender absorbed even for a request that failed") {
    // Queue 1 takes the range of queue 0 in vain, and waits once. Queue 2 borrows it, and waits for both.
    const Outcome outcome = run("alloc a 256; alloc b 256 queue=1; free a after=0:4; alloc c 4096 queue=1;"
                                "free b after=1:2; alloc d 256 queue=2; alloc e 256 queue=2",
                                "rmm-pool", with_capacity(1_KiB));
    CHECK(outcome.placements == "0:0+256 1:0+256 oom 1:0+256 0:0+256");
    CHECK(outcome.metrics().queue_waits == 5);
    CHECK(outcome.report.violation_count() == 0);
}

TEST_CASE("the initial pool belongs to the default stream wherever the trace names it") {
    // Queue 5 borrows, so the rest stays apart from its own freed block, which is the only fit in its list.
    const std::string trace = "alloc a 256 queue=5; alloc b 256 queue=5; free b; alloc c 512 queue=5";
    CHECK(run(trace, "rmm-pool:initial-size=4096").placements == "0:0+256 0:256+256 0:512+512");
    CHECK(run(trace + "; alloc d 256", "rmm-pool:initial-size=4096").placements.ends_with(" 0:512+512 0:1024+256"));
}

TEST_CASE("rmm-pool refuses sizes that the original would") {
    CHECK_THROWS_WITH(run("trim", "rmm-pool:initial-size=1000"), has("not a multiple of 256; try 768"));
    CHECK_THROWS_WITH(run("trim", "rmm-pool:max-size=1000"), has("max-size: 1000 is not a multiple"));
    CHECK_THROWS_WITH(run("trim", "rmm-pool:initial-size=2k,max-size=1k"), has("exceeds max-size"));
    CHECK_THROWS_WITH(run("trim", "rmm-pool:initial-size=2k", with_capacity(1_KiB)), has("exceeds the capacity"));
}

} // namespace allocsim::test
