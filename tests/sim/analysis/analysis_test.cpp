#include "tests/support/catch.hpp"
#include "tests/support/puppet.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string shown(const Breakdown& b) {
    return fmt::format("requested {} rounding {} pending {} stranded {} idle {} of {}, largest {}", raw(b.requested),
                       raw(b.rounding), raw(b.pending), raw(b.stranded), raw(b.idle), raw(b.total),
                       raw(b.largest_free));
}

/// Each as `kind@event block/other`, with blocks by their number.
std::string violations(const Outcome& outcome) {
    std::string text;
    for (const Violation& violation : outcome.report.verdict->listed) {
        text += fmt::format("{}{}@{} {}{}", text.empty() ? "" : ", ", kViolationNames.at(raw(violation.kind)),
                            violation.event, raw(violation.block),
                            violation.other ? fmt::format("/{}", raw(*violation.other)) : "");
    }
    return text;
}

} // namespace

TEST_CASE("the breakdown of a fixed range accounts for every byte that was granted") {
    // At event 5: [0,112) is free, b has [112,176), c's [176,384) is busy, and d has [384,896).
    const Metrics metrics = run("alloc a 100; alloc b 50; alloc c 200; free a; free c after=0:1; alloc d 500 queue=1;"
                                "signal 0 1; free d; alloc e 16",
                                "tlsf", with_capacity(4_KiB))
                                .metrics();
    CHECK(metrics.peak_requested == 550_B);
    CHECK(metrics.peak_allocated == 576_B);
    CHECK(metrics.peak_reserved == 4_KiB);
    CHECK(metrics.peak_footprint == 896_B);
    CHECK(metrics.peak_event == 5);
    CHECK(shown(metrics.at_peak) == "requested 550 rounding 26 pending 208 stranded 112 idle 0 of 896, largest 112");
    CHECK(metrics.efficiency() == 550.0 / 896);
    CHECK(metrics.internal_fragmentation() == 26.0 / 576);
    CHECK(metrics.external_fragmentation() == 0);
}

TEST_CASE("free bytes are stranded beside a live or busy block and idle otherwise") {
    // Segments of 116, 216 and 316 bytes, each counted in pages of 50.
    const Metrics metrics = run("alloc a 100; alloc b 200; free a; free b after=0:1; alloc c 300",
                                "size-cache:alignment=16", {.device = {.page_size = 50_B}})
                                .metrics();
    CHECK(metrics.peak_reserved == 750_B);
    CHECK(shown(metrics.at_peak) == "requested 300 rounding 0 pending 200 stranded 100 idle 150 of 750, largest 150");
    CHECK(metrics.external_fragmentation() == 1 - 150.0 / 250);
}

TEST_CASE("the peak is the first moment of most requested bytes while the footprint is highest") {
    // More is requested at event 1, but the footprint grows at event 3. Event 6 only repeats event 4.
    const Metrics metrics =
        run("alloc a 90; alloc b 5; free a; alloc c 91; alloc d 1; free d; alloc e 1", "lds").metrics();
    CHECK(metrics.peak_footprint == 186_B);
    CHECK(metrics.peak_event == 4);
    CHECK(run("alloc a 90; alloc b 5; alloc x 20; free a; free x; alloc y 1; free y; alloc c 96", "best-fit")
              .metrics()
              .at_peak.requested == 101_B);
}

TEST_CASE("padding that was never granted is not in a fixed range's footprint") {
    const Metrics metrics = run("alloc a 4; alloc b 64 align=64; alloc c 8 align=4", "lds").metrics();
    CHECK(shown(metrics.at_peak) == "requested 76 rounding 0 pending 0 stranded 0 idle 0 of 76, largest 0");
}

TEST_CASE("a peak inside one event counts") {
    // The reset holds the new arena beside both overflow segments.
    const Metrics metrics = run("alloc a 64; alloc b 64; free a; free b; alloc c 1", "bump").metrics();
    CHECK(metrics.peak_event == 3);
    CHECK(shown(metrics.at_peak) == "requested 0 rounding 0 pending 0 stranded 0 idle 256 of 256, largest 128");
}

TEST_CASE("busy bytes that their own queue took again are not pending") {
    const Metrics metrics = run("alloc a 128; free a after=0:1; alloc b 32; alloc c 256 queue=1", "tlsf").metrics();
    CHECK(shown(metrics.at_peak) == "requested 288 rounding 0 pending 96 stranded 0 idle 0 of 384, largest 0");
}

TEST_CASE("a run that grants nothing has ratios of 0") {
    const Metrics metrics = run("alloc a 0", "tlsf").metrics();
    CHECK(metrics.efficiency() == 0);
    CHECK(metrics.internal_fragmentation() == 0);
    CHECK(metrics.external_fragmentation() == 0);
}

TEST_CASE("the first out-of-memory gets the first cause that applies") {
    const auto cause = [](const char* trace, const char* strategy) {
        return kOomCauseNames.at(raw(run(trace, strategy, with_capacity(256_B)).metrics().first_oom->cause));
    };
    CHECK(cause("alloc a 100; alloc b 100", "tlsf:budget=150") == "capacity");
    CHECK(cause("alloc a 200; alloc b 57", "lds") == "capacity");
    CHECK(cause("alloc a 200; alloc b 56", "pow2-bins") == "rounding");
    CHECK(cause("alloc a 200; free a after=0:1; alloc b 57", "lds") == "pending");
    CHECK(cause("alloc a 100; alloc x 1; free a; alloc b 255", "lds") == "fragmentation");
}

TEST_CASE("a range that is free for another queue is not fragmentation") {
    const auto failure = [](Bytes size) {
        const std::string trace = fmt::format("alloc a {} queue=1; free a; alloc pin {} queue=1; alloc b {}",
                                              raw(40_MiB), raw(2_MiB), raw(size));
        return *run(trace, "caching", with_capacity(50_MiB)).metrics().first_oom;
    };
    CHECK(failure(30_MiB).cause == OomCause::OtherQueue);
    CHECK(failure(30_MiB).rival->free() == 38_MiB);
    CHECK(failure(39_MiB).cause == OomCause::Fragmentation);
}

TEST_CASE("the first out-of-memory breaks down all that is held") {
    const Metrics metrics =
        run("alloc a 100; alloc x 1; free a; alloc b 200; alloc c 999", "lds", with_capacity(256_B)).metrics();
    CHECK(metrics.oom == 2);
    CHECK(metrics.first_oom->event == 3);
    CHECK(metrics.first_oom->block == BlockId{2});
    CHECK(metrics.first_oom->size == 200_B);
    CHECK(shown(metrics.first_oom->held) == "requested 1 rounding 0 pending 0 stranded 255 idle 0 of 256, largest 155");
}

TEST_CASE("the digest follows the placements alone") {
    const auto digest = [](const char* trace, const char* strategy) { return run(trace, strategy).metrics().digest; };
    CHECK(digest("alloc a 16; alloc b 32", "lds") == digest("alloc x 16; trim; alloc y 20", "tlsf"));
    CHECK(digest("alloc a 16; alloc b 32", "lds") != digest("alloc a 32; alloc b 16", "lds"));
    CHECK(digest("alloc a 16; alloc b 32", "lds") != digest("alloc a 16; alloc b 32", "direct"));
}

TEST_CASE("the verifier finds an overlap of one byte with any live block") {
    const char* three = "alloc a 10; alloc b 10; alloc c 10";
    CHECK(violations(run(three, placing({{10, 10}, {0, 10}, {20, 10}}))).empty());
    CHECK(violations(run(three, placing({{10, 10}, {1, 10}, {19, 10}}))) == "overlap@1 1/0, overlap@2 2/0");
    // c meets only b, which was itself an intruder; d comes after b has gone.
    CHECK(violations(run("alloc a 10; alloc b 10; free a; alloc c 10; free b; alloc d 10",
                         placing({{0, 10}, {5, 10}, {14, 10}, {0, 14}}))) == "overlap@1 1/0, overlap@3 2/1");
}

TEST_CASE("the verifier finds a hazard unless each entry is in order or signalled or waited for") {
    const auto after = [](const std::string& middle, int queue) {
        return violations(run(fmt::format("alloc a 10; free a after=0:5,1:7; {}; alloc b 10 queue={}", middle, queue),
                              placing({{0, 10}, {9, 10}})));
    };
    CHECK(after("signal 1 6", 0) == "hazard@3 1/0");
    CHECK(after("signal 1 7", 0).empty());
    CHECK(after("signal 1 7", 2) == "hazard@3 1/0");
    CHECK(after("wait 0 1 6", 0) == "hazard@3 1/0");
    CHECK(after("wait 0 1 7", 0).empty());
    CHECK(after("wait 2 1 7; wait 0 2 9", 0) == "hazard@4 1/0");
}

TEST_CASE("each byte carries the frontier of its latest free") {
    const char* trace = "alloc a 30; free a after=0:1; alloc b 10; free b; alloc c 10 queue=1; alloc d 10 queue=1";
    CHECK(violations(run(trace, placing({{0, 30}, {10, 10}, {10, 10}, {20, 10}}))) == "hazard@5 3/0");
}

TEST_CASE("a wait that the strategy imposes makes bytes safe and is counted") {
    Puppet puppet = placing({{0, 10}, {0, 10}});
    puppet.trim = [](const StrategyContext& context) {
        context.queues.impose_wait(QueueId{1}, {QueueId{0}, QueueValue{1}});
    };
    const Outcome outcome = run("alloc a 10; free a after=0:1; trim; alloc b 10 queue=1", puppet);
    CHECK(violations(outcome).empty());
    CHECK(outcome.metrics().queue_waits == 1);
}

TEST_CASE("the verifier finds a misaligned or short or out-of-bounds block") {
    CHECK(violations(run("alloc a 10 align=12", placing({{990, 10}}))) == "misaligned@0 0");
    CHECK(violations(run("alloc a 10", placing({{0, 9}}))) == "too-short@0 0");
    CHECK(violations(run("alloc a 10", placing({{991, 10}}))) == "out-of-bounds@0 0");
    CHECK(violations(run("alloc a 10", placing({{kMaxUint64 - 4, 10}}))) == "out-of-bounds@0 0");
    CHECK(violations(run("alloc a 10 align=2", placing({{999, 9}}))) ==
          "misaligned@0 0, too-short@0 0, out-of-bounds@0 0");
}

TEST_CASE("only mapped memory is in bounds and unmapping synchronises") {
    Segment segment;
    const std::vector<std::uint64_t> offsets{90, 0, 190, 0};
    const Puppet puppet{.traits = {.understands = Understands::Frontiers},
                        .allocate =
                            [&](const StrategyContext& context, std::uint32_t request) {
                                if (request == 0) {
                                    segment = *context.device.reserve_addresses(1_MiB);
                                    context.device.map(segment, Offset{0}, 100_B);
                                    context.device.map(segment, Offset{100}, 100_B);
                                }
                                return Placement{Offset{offsets.at(request)}, 20_B, {segment.id}};
                            },
                        .trim =
                            [&](const StrategyContext& context) {
                                context.device.unmap(segment, Offset{0}, 100_B);
                                context.device.map(segment, Offset{0}, 100_B);
                            }};
    // c runs past the mapped bytes, and the trim pulls a page from under a. d is safe, though b was busy.
    const Outcome outcome =
        run("alloc a 20; alloc b 20; alloc c 20; free b after=0:1; trim; alloc d 20 queue=1", puppet);
    CHECK(violations(outcome) == "out-of-bounds@2 2, out-of-bounds@4 0");
    CHECK(outcome.metrics().peak_reserved == 200_B);
    CHECK(outcome.metrics().calls(CallKind::Map) == 3);
    CHECK(outcome.metrics().calls(CallKind::Unmap) == 1);
}

TEST_CASE("an empty block is in bounds from the start of mapped memory to its end") {
    const auto is_in_bounds = [](std::uint64_t offset) {
        const Puppet puppet{.allocate = [=](const StrategyContext& context, std::uint32_t /*request*/) {
            const Segment segment = *context.device.reserve_addresses(256_B);
            context.device.map(segment, Offset{64}, 64_B);
            return Placement{Offset{offset}, 0_B, {segment.id}};
        }};
        return run("alloc a 0", puppet).report.violation_count() == 0;
    };
    CHECK_FALSE(is_in_bounds(63));
    CHECK(is_in_bounds(64));
    CHECK(is_in_bounds(128));
    CHECK_FALSE(is_in_bounds(129));
    CHECK_FALSE(is_in_bounds(kMaxUint64));
}

TEST_CASE("the verifier lists a hundred violations and counts them all") {
    std::string trace;
    for (int block = 0; block < 150; ++block) {
        trace += fmt::format("alloc b{} 1;", block);
    }
    const Puppet puppet = placing(std::vector<std::pair<std::uint64_t, std::uint64_t>>(150, {0, 1}));
    const Verdict verdict = *run(trace, puppet).report.verdict;
    CHECK(verdict.listed.size() == 100);
    CHECK(verdict.count == 149);
    CHECK_FALSE(run(trace, puppet, {.verifies = false}).report.verdict);
}

} // namespace allocsim::test
