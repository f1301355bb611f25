#include "tests/support/catch.hpp"
#include "traces/base/random.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/summary.hpp"
#include <map>

namespace allocsim::test {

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
