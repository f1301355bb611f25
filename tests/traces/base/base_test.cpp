#include "tests/support/property.hpp"
#include "traces/base/quantities.hpp"
#include "traces/formats/jsonl/live_ids.hpp"
#include "traces/generators/random.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/summary.hpp"

#include <map>

namespace allocsim::test {

TEST_CASE("sizes take binary and decimal units") {
    CHECK(parse_size("4096") == 4096_B);
    CHECK(parse_size("512k") == 512_KiB);
    CHECK(parse_size("24GiB") == 24_GiB);
    CHECK(parse_size(" 1.5 mib ") == 1536_KiB);
    CHECK(parse_size("80GB") == 80'000'000'000_B);
    CHECK(parse_size("7B") == 7_B);
    CHECK(parse_size("18446744073709551615") == Bytes{kMaxUint64});
    CHECK(parse_duration("1.5ms") == Nanos{1'500'000});
    CHECK(parse_count("2M") == 2'000'000);
}

TEST_CASE("a bad quantity is refused with its cause") {
    CHECK_THROWS_WITH(parse_size("-1"), has("negative"));
    CHECK_THROWS_WITH(parse_size("1.5"), has("fractional"));
    CHECK_THROWS_WITH(parse_size("16EiB"), has("overflows"));
    CHECK_THROWS_WITH(parse_size("18446744073709551616"), has("overflows"));
    CHECK_THROWS_WITH(parse_size("4 bananas"), has("unit is unknown"));
    CHECK_THROWS_WITH(parse_size(""), has("does not start with a number"));
    CHECK_THROWS_WITH(parse_duration("5m"), has("unit is unknown"));
}

TEST_CASE("quantities are shown in their natural unit") {
    CHECK(format_size(1023_B) == "1023 B");
    CHECK(format_size(1536_B) == "1.50 KiB");
    CHECK(format_size(337'664'360_B) == "322.0 MiB");
    CHECK(format_duration(Nanos{230'000}) == "230.0 us");
    CHECK(count_of(1'234'567, "event") == "1,234,567 events");
}

TEST_CASE("users' text cannot drive a terminal") {
    CHECK(printable("a\x1b[2J\n\xff\xc2\x9b") == R"(a\x1b[2J\x0a\xff\xc2\x9b)");
    CHECK(printable("größe 日本") == "größe 日本");
}

TEST_CASE("printable text is always UTF-8") {
    CHECK(printable("\xe0\x9f\xbf \xf0\x8f\xbf\xbf") == R"(\xe0\x9f\xbf \xf0\x8f\xbf\xbf)"); // Overlong.
    CHECK(printable("\xed\xa0\x80") == R"(\xed\xa0\x80)");         // A surrogate, which Python pickles as it is.
    CHECK(printable("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)"); // Beyond Unicode.
    const std::string their_neighbours = "\u0800 \U00010000 \ud7ff \ue000 \U0010ffff";
    CHECK(printable(their_neighbours) == their_neighbours);
}

TEST_CASE("live ids behave like a map whether they are counted or hashed") {
    check_property(600, [](Choices& choices) {
        LiveIds ids;
        std::map<std::uint64_t, Slot> reference;
        for (std::uint32_t step = 0; choices.has_more(); ++step) {
            // Around where the array ends as it grows, and far beyond.
            const std::uint64_t id = choices.below(40) * choices.among<std::uint64_t>({1, 60, 1ULL << 40U});
            const bool is_live = reference.contains(id);
            if (choices.one_in(3)) {
                RC_ASSERT(ids.take(id) == (is_live ? std::optional{reference[id]} : std::nullopt));
                reference.erase(id);
            } else if (Slot* slot = ids.add(id)) {
                RC_ASSERT(!is_live);
                reference[id] = *slot = Slot{step};
            } else {
                RC_ASSERT(is_live);
            }
        }
    });
}

TEST_CASE("log-uniform sizes fall evenly into half-doublings") {
    Random random(1);
    std::array<int, 4> counts{};
    for (int draw = 0; draw < 40'000; ++draw) {
        const std::uint64_t size = random.log_uniform(1000, 3999);
        ++counts.at((size >= 1414 ? 1U : 0U) + (size >= 2000 ? 1U : 0U) + (size >= 2828 ? 1U : 0U));
    }
    CHECK(std::ranges::min(counts) > 9600);
    CHECK(std::ranges::max(counts) < 10'400);
}

TEST_CASE("a workload depends on its seed and on nothing else") {
    for (const Workload& workload : workloads()) {
        INFO(workload.name);
        const Trace trace = generate(workload.name, 5, 3000);
        CHECK(trace.events.size() >= 3000);
        CHECK(trace == generate(workload.name, 5, 3000));
        CHECK_FALSE(trace.events == generate(workload.name, 6, 3000).events);
    }
}

TEST_CASE("workloads run at the ends of their parameters' ranges") {
    for (const char* spec : {"churn:live=1,min-size=1,max-size=1", "training:layers=1,width=1,batch=1,tokens=1",
                             "training:layers=2,width=65536,batch=4096,tokens=131072",
                             "pipeline:queues=1,depth=1,size=1", "decode:layers=1,width=1,requests=1,tokens=1"}) {
        INFO(spec);
        const TraceSummary summary = summarize(generate(spec, 1, 200));
        CHECK(summary.count(Op::Free) > 20);
        CHECK(summary.peak_requested < Bytes{1ULL << 62U});
    }
}

TEST_CASE("all of a backlog's busy frees wait for one signal") {
    const TraceSummary backlog = summarize(generate("backlog:frees=50,queues=3", 1, 1));
    CHECK(backlog.queues == 4);
    CHECK(backlog.frees_with_frontier == 50);
    CHECK(backlog.count(Op::Signal) == 1);
}

TEST_CASE("churn holds its number of live blocks and a pipeline uses every kind of ordering") {
    const TraceSummary churn = summarize(generate("churn:live=500", 1, 20'000));
    CHECK(churn.events == 20'000);
    CHECK(churn.peak_live_blocks < 580);
    CHECK(churn.live_blocks_at_end > 420);

    const TraceSummary pipeline = summarize(generate("pipeline:queues=4", 1, 1000));
    CHECK(pipeline.queues == 4);
    CHECK(pipeline.count(Op::Signal) > 0);
    CHECK(pipeline.count(Op::Wait) > 0);
    CHECK(pipeline.frees_with_frontier == pipeline.count(Op::Alloc));
}

} // namespace allocsim::test
