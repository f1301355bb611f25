#include "tests/sim/hardware/heaps/backends.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {

TEST_CASE("the driver's pool has a footprint and no breakdown") {
    const std::string backend = GENERATE("cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const BackendResult result = run_on(backend, {"replay", two_queues(), "-s", "driver-pool", "--at", "8", "--json"});
    REQUIRE(result.status == 0);
    const json report = result.report();
    CHECK(report["peak_footprint"] == raw(32_MiB));
    CHECK(report["peak_reserved"] == raw(32_MiB));
    CHECK(report["peak_requested"] == raw(6_MiB));
    CHECK(report["verified"] == true);
    CHECK(report["at_peak"].is_null());
    CHECK(report["fragmentation"].is_null());
    CHECK(report["explanation"]["at"][0]["pending"] == raw(4_MiB));
    CHECK(report["explanation"]["at"][0]["stranded"].is_null());
    CHECK(report["hardware"]["model"].is_null());
    CHECK(report["hardware"]["calls"]["pool_alloc"]["count"] == 7);
    CHECK(json_of({"strategies"})["gpu_strategies"][0]["name"] == "driver-pool");
}

TEST_CASE("the release threshold decides what the driver's pool keeps") {
    const std::string backend = GENERATE("cuda", "hip");
    if (lacks_stand_in(backend)) {
        return;
    }
    const std::unique_ptr<Driver> driver = open_for_test(backend);
    const ReplayOptions options{.device = {.capacity = 1_GiB}, .driver = driver.get()};
    // The stand-in does not join its chunks, so one that is kept adds to the footprint.
    const char* trace = "alloc a 30000000; free a; signal 0 1; alloc b 60000000";
    CHECK(run(trace, "driver-pool", options).metrics().peak_footprint == 64_MiB);
    CHECK(run(trace, "driver-pool:release-threshold=max", options).metrics().peak_footprint == 96_MiB);
    CHECK(run(trace, "driver-pool:release-threshold=32MiB", options).metrics().peak_footprint == 96_MiB);
    CHECK(run("alloc a 30000000; free a; trim; alloc b 60000000", "driver-pool:release-threshold=max", options)
              .metrics()
              .peak_footprint == 64_MiB);
}

TEST_CASE("the driver's pool may give idle bytes to any queue, and busy ones to their own") {
    if (lacks_stand_in("cuda")) {
        return;
    }
    const std::unique_ptr<Driver> driver = open_for_test("cuda");
    const ReplayOptions options{.device = {.capacity = 1_GiB}, .driver = driver.get()};
    const auto footprint = [&](const char* free, const char* next) {
        return run(fmt::format("alloc a 30000000; free a {}; alloc b 30000000 {}", free, next), "driver-pool", options)
            .metrics()
            .peak_footprint;
    };
    CHECK(footprint("", "queue=1") == 32_MiB);
    CHECK(footprint("after=0:1", "") == 32_MiB);
    CHECK(footprint("after=0:1", "queue=1") == 64_MiB);
}

TEST_CASE("the driver's pool keeps to the capacity, and is verified") {
    if (lacks_stand_in("cuda")) {
        return;
    }
    const std::unique_ptr<Driver> driver = open_for_test("cuda");
    ReplayOptions options{.device = {.capacity = 70_MiB}, .driver = driver.get()};

    const Report full =
        run("alloc a 30000000; alloc b 40000000; free a; alloc c 40000000; alloc d 0; alloc e 8 align=512",
            "driver-pool:release-threshold=max", options)
            .report;
    CHECK(full.metrics.oom == 1);
    CHECK(full.metrics.first_oom.value().event == 1);
    CHECK(full.metrics.rejected == 2);
    CHECK(full.metrics.peak_footprint == 64_MiB);

    // The signal shows the driver that the free is done, though the trace has not said so yet.
    const Report lent =
        run("alloc keep 256; alloc a 4096; free a after=0:2; signal 0 1; alloc b 4096 queue=1", "driver-pool", options)
            .report;
    CHECK(lent.metrics.queue_waits == 1);
    CHECK(lent.violation_count() == 0);

    options.engine.reuse = Reuse::Immediate;
    const char* unsafe = "alloc a 4096; free a after=1:1; alloc b 4096";
    CHECK(run(unsafe, "driver-pool", options).report.verdict.value().listed.at(0).kind == ViolationKind::Hazard);
    options.touches = true;
    CHECK_THROWS_WITH(run(unsafe, "driver-pool", options), has("leave out --touch"));
}

} // namespace allocsim::test
