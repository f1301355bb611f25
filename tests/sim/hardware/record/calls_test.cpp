// What each call becomes. The real recorders run here, on the stand-in drivers.

#include "tests/sim/hardware/record/recordings.hpp"

#include "strategies/models/registry.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

struct CallCase {
    const char* steps;
    const char* events;
    /// Empty for both.
    std::string vendor{};
    /// Empty if there must be none.
    std::string warning{};
};

// In the steps, `stream s 1` is non-blocking, stream 0 is the legacy one, and `_own` calls use the per-thread one.
const std::vector<CallCase> call_cases{
    {"malloc a 100; pitch b 1000 3; managed c 7; free b; free 0; try malloc z 0; free a",
     "alloc 1 100 q0 plain; alloc 2 3072 q0 pitched; alloc 3 7 q0 managed; free 2; free 1"},
    {"malloc_with_flags a 5; driver_pitch b 1000 3; volume 100 2 3",
     "alloc 1 5 q0 plain; alloc 2 3072 q0 pitched; alloc 3 3072 q0 pitched", "hip"},
    {"stream s 1; pool p 0; from_pool a 64 p s; free_async a s; sync s; trim p",
     "alloc 1 64 q1 pool; free 1 after q1:1; signal q1:1; trim"},
    // The first query of unfinished work fails, and is no signal.
    {"stream s 1; async a 8 s; free_async a s; try query s; malloc b 1; repeat 3 1; query s",
     "alloc 1 8 q1 pool; free 1 after q1:1; alloc 2 1 q0 plain; signal q1:2"},
    {"stream s 1; event e; async a 8 s; async b 9 s; free_async a s; record e s; free_async b s; try query_event e;"
     "malloc c 1; query_event e; destroy_event e",
     "alloc 1 8 q1 pool; alloc 2 9 q1 pool; free 1 after q1:1; free 2 after q1:2; alloc 3 1 q0 plain; signal q1:1"},
    // u waits only on t's event, and so on s too.
    {"stream s 1; stream t 1; urgent_stream u 1; event e; async a 8 s; free_async a s; record e s; wait t e;"
     "record e t; wait u e; record e u; sync_event e",
     "alloc 1 8 q1 pool; free 1 after q1:1; wait q2 q1:1; wait q3 q1:1; wait q3 q2:1; signal q1:1; signal q2:1; "
     "signal q3:1"},
    {"stream s 1; event e; async a 8 s; free_async a s; record_with_flags e s 0; sync_event e; async b 8 s;"
     "free_async b s; sync_context",
     "alloc 1 8 q1 pool; free 1 after q1:1; signal q1:1; alloc 2 8 q1 pool; free 2 after q1:2; signal q1:2", "cuda"},
    {"stream s 1; stream t 1; event e; async a 8 s; free_async a s; record_with_flags e s 0; wait t e; sync_event e",
     "alloc 1 8 q1 pool; free 1 after q1:1; wait q2 q1:1; signal q1:1"},
    {"stream s 1; stream t 1; async a 8 s; async b 8 t; free_async a s; free_async b t; sync_device",
     "alloc 1 8 q1 pool; alloc 2 8 q2 pool; free 1 after q1:1; free 2 after q2:1; signal q1:1; signal q2:1"},
    // Freeing plain memory waits for the device. Freeing a pool's does not.
    {"stream s 1; malloc p 1; async a 8 s; async b 8 s; sync s; free_async a s; free b; free p",
     "alloc 1 1 q0 plain; alloc 2 8 q1 pool; alloc 3 8 q1 pool; signal q1:1; free 2 after q1:2; free 3; free 1; "
     "signal q1:2"},
    // Blocking streams take turns with the legacy one.
    {"urgent_stream s 0; stream n 1; async a 8 0; free_async a 0; async x 8 n; async b 8 s; free_async b s; sync 0",
     "alloc 1 8 q1 pool; free 1 after q1:1; alloc 2 8 q2 pool; wait q3 q1:1; alloc 3 8 q3 pool; free 3 after q3:1; "
     "wait q1 q3:1; signal q1:2; signal q3:1"},
    {"plain_stream s; masked_stream t; async a 8 0; free_async a 0; async b 8 s; async c 8 t; copy_on b s",
     "alloc 1 8 q1 pool; free 1 after q1:1; wait q2 q1:1; alloc 2 8 q2 pool; wait q3 q1:1; alloc 3 8 q3 pool; "
     "signal q1:1; signal q2:1",
     "hip"},
    {"malloc p 8; async a 8 0; free_async a 0; copy p; async_own b 8; free_own b; copy_own p",
     "alloc 1 8 q0 plain; alloc 2 8 q1 pool; free 2 after q1:1; signal q1:1; alloc 3 8 q2 pool; free 3 after q2:1; "
     "signal q2:1"},
    {"malloc p 8; driver_copy p", "alloc 1 8 q0 plain; signal q1:1", "hip"},
    // Each thread has a per-thread stream of its own, also when it follows one that has ended.
    {"event e; threads 1 3; async_own a 8; free_own a; record_own e; threads 1 3; wait_own e; async_own b 8; sync_own;"
     "async_own c 8; try query_own; query_own",
     "alloc 1 8 q1 pool; free 1 after q1:1; wait q2 q1:1; alloc 2 8 q2 pool; signal q1:1; signal q2:1; "
     "alloc 3 8 q3 pool; signal q3:1"},
    // Virtual memory returns when its last handle and its last mapping are gone.
    {"reserve r 8M; create h 2M; create i 4M; map r 0 2M h; map r 2M 4M i; release h; malloc m 1; unmap r 6M;"
     "malloc n 2; release i",
     "alloc 1 2097152 q0 virtual; alloc 2 4194304 q0 virtual; alloc 3 1 q0 plain; free 1; alloc 4 2 q0 plain; free 2"},
    {"reserve r 2M; create h 2M; map r 0 2M h; release h; retain k r; unmap r 2M; malloc m 1; release k",
     "alloc 1 2097152 q0 virtual; alloc 2 1 q0 plain; free 1"},
    {"stream s 1; stream t 1; event e; begin_capture s; async a 1 s; record e s; wait t e; async b 2 t;"
     "free_async b t; end_capture s; free_async a s; async c 3 t; begin_own; async_own d 4; end_own; async_own f 5",
     "alloc 1 3 q1 pool; alloc 2 5 q2 pool", "", "left out 3 requests captured into a graph"},
    {"stream s 1; begin_in_graph s; async a 7 s; free_async a s; end_capture s; async b 3 s", "alloc 1 3 q1 pool", "",
     "left out 1 request captured into a graph"},
    // Flag 1 makes an event external, so that a stream that waits for it stays out of the capture.
    {"stream s 1; stream t 1; event e; begin_capture s; record_with_flags e s 1; wait t e; async a 1 t;"
     "record_with_flags e s 0; wait t e; async b 2 t; end_capture s",
     "alloc 1 1 q1 pool", "", "left out 1 request captured into a graph or added to one, for 2 B"},
    {"stream s 1; event e; async a 8 s; free_async a s; record_with_flags e s 1; sync_event e",
     "alloc 1 8 q1 pool; free 1 after q1:1; signal q1:1", "hip"},
    {"alloc_node a 2M 0; node b 4M 0; node none 0 0; malloc c 1; free a; free b", "alloc 1 1 q0 plain", "",
     "left out 2 requests captured into a graph or added to one, for 6.00 MiB in all, so the peak may be too low"},
    {"node_with_edges a 2M 0", "mark", "cuda", "left out 1 request"},
    // Location 1 is a device, 2 the host, 3 a part of the host, and 0 none.
    {"default_pool_at h 2 0; current_pool_at n 3 0; default_pool_at d 1 0; current_pool_at m 0 0; stream s 1;"
     "from_pool a 1 h s; from_pool b 2 n s; from_pool c 3 d s; from_pool e 4 m s; free_async a s; sync s; trim h",
     "alloc 1 3 q1 pool; alloc 2 4 q1 pool; signal q1:1"},
    {"stream s 1; malloc p 1; async a 8 s; async b 9 s; free_async b s; reset; malloc q 2",
     "alloc 1 1 q0 plain; alloc 2 8 q1 pool; alloc 3 9 q1 pool; free 3 after q1:1; signal q1:1; free 1; "
     "alloc 4 2 q0 plain"},
};

void check_call_cases(const std::string& vendor) {
    for (const CallCase& each : call_cases) {
        if (!each.vendor.empty() && each.vendor != vendor) {
            continue;
        }
        const Recording recording = record_steps(vendor, each.steps);
        INFO(each.steps << '\n' << recording.err);
        CHECK(recording.events == each.events);
        CHECK(recording.trace.header.device == vendor + ":0");
        CHECK_THAT(recording.err, has(each.warning));
        CHECK((recording.err.find("warning") == std::string::npos) == each.warning.empty());
        for (const char* strategy : {"tlsf", "caching", "rmm-pool", "best-fit"}) {
            CHECK(run(recording.trace, StrategyChoice(strategy)).report.violation_count() == 0);
        }
    }
}

} // namespace

TEST_CASE("the CUDA recorder turns each call into its events") {
    if (can_record("cuda")) {
        check_call_cases("cuda");
    }
}

TEST_CASE("the HIP recorder turns each call into its events") {
    if (can_record("hip")) {
        check_call_cases("hip");
    }
}

TEST_CASE("memory counts for the GPU that it is on, whichever is the current one") {
    const auto [vendor, steps, tag] = GENERATE(table<std::string, std::string, std::string>({
        {"cuda", "current_pool p 1; from_pool a 2M p 0", "q1 pool"},
        {"cuda", "default_pool_at p 1 1; from_pool a 2M p 0", "q1 pool"},
        {"cuda", "current_pool_at p 0 0; device 1; stream s 1; device 0; from_pool a 2M p s", "q1 pool"},
        {"hip", "current_pool p 1; from_pool a 2M p 0", "q1 pool"},
        {"hip", "current_pool_at p 1 1; from_pool a 2M p 0", "q1 pool"},
        {"hip", "create_on h 2M 1", "q0 virtual"},
    }));
    if (!can_record(vendor)) {
        return;
    }
    const Recording recording =
        run_recording(vendor, R"(STAND_IN_DEVICES=2 STAND_IN_HIP_VERSION=60342134 record -- "$gpu" ')" + steps + "'");
    INFO(steps << '\n' << recording.err);
    CHECK(recording.trace.header.device == vendor + ":1");
    CHECK(recording.events == "alloc 1 2097152 " + tag);
}

TEST_CASE("a recorded block has the address that the program got, and a time") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const Recording recording =
        record_steps(vendor, "malloc a 1; print a; async b 1 0; print b; reserve r 2M; create h 2M;"
                             "map r 0 2M h; print r");
    std::string addresses;
    for (const Address address : recording.trace.addresses) {
        addresses += std::to_string(raw(address)) + '\n';
    }
    CHECK(addresses == recording.out);
    CHECK(recording.trace.time(0) == Nanos{0});
    CHECK(recording.trace.duration() > Nanos{0});
}

TEST_CASE("a request that finds no memory is recorded as failed, and a refused free is not recorded") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const Recording recording = run_recording(vendor, R"(
        STAND_IN_MEMORY=16777216 STAND_IN_FAIL=cuMemFree_v2:1:999,hipFree:1:999 record -- "$gpu" \
            'malloc a 10M; try malloc b 8M; try async c 64M 0; try create h 8M; try free a; malloc d 1; free a')");
    CHECK(recording.events == "alloc 1 10485760 q0 plain; alloc 2 8388608 q0 plain failed; "
                              "alloc 3 67108864 q1 pool failed; alloc 4 8388608 q0 virtual failed; "
                              "alloc 5 1 q0 plain; free 1");
    if (vendor == "cuda") {
        CHECK(recording.trace.header.capacity == 16_MiB);
        CHECK(run(recording.trace, StrategyChoice("direct"), with_capacity(16_MiB)).metrics().oom == 3);
    } else {
        CHECK(!recording.trace.header.capacity);
        CHECK_THAT(recording.err, has("3 requests failed, but the recording does not show the capacity"));
    }
}

TEST_CASE("threads that race for the same addresses are recorded without loss") {
    const std::string vendor = GENERATE("cuda", "hip");
    if (!can_record(vendor)) {
        return;
    }
    const Recording recording =
        record_steps(vendor, "threads 4 6; repeat 1500 5; malloc a 64; async_own b 32; free_own b; sync_own; free a");
    CHECK(recording.err == "allocsim: wrote run.jsonl: 12,000 requests on " + vendor + ":0\n");
    CHECK(std::ranges::count(recording.trace.events, Op::Free, &Event::op) == 12'000);
    CHECK(recording.trace.queue_labels.size() == 5);
    CHECK(run(recording.trace, StrategyChoice("tlsf")).report.violation_count() == 0);
}

} // namespace allocsim::test
