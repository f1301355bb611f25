#include "tests/naive_model/engine.hpp"
#include "tests/naive_model/tlsf.hpp"
#include "tests/support/traces.hpp"
#include "traces/base/random.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim::test {
namespace {

/// Leaves far more busy holes than a search sets aside one by one. Signals and waits then open a few at a time.
model::Scenario backlog(Random& random) {
    constexpr model::Number kHoles = 100;
    model::Scenario scenario;
    model::Number blocks = 0;
    const auto add = [&](model::Step step) {
        step.event = scenario.steps.size();
        scenario.steps.push_back(std::move(step));
    };
    const auto alloc = [&] {
        add({.op = Op::Alloc,
             .queue = random.below(model::kQueues),
             .block = blocks++,
             .size = 16 * random.between(1, 3)});
    };
    while (blocks < 2 * kHoles) {
        alloc();
    }
    // A tight one makes requests stall.
    scenario.capacity = random.below(2) == 0 ? 7168 : 65536;
    for (model::Number hole = 0; hole < kHoles; ++hole) {
        add({.op = Op::Free, .block = 2 * hole, .after = {{0, 1 + hole}, {1, 1 + random.below(kHoles)}}});
    }
    for (model::Number round = 0; round < kHoles; ++round) {
        add({.op = random.below(2) == 0 ? Op::Signal : Op::Wait,
             .queue = random.below(model::kQueues),
             .point = {random.below(2), random.below(1 + round)}});
        alloc();
    }
    return scenario;
}

} // namespace

TEST_CASE("model agrees on tlsf with a backlog of busy holes") {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        INFO("seed " << seed);
        Random random(seed);
        const model::Scenario scenario = backlog(random);
        const model::Contender contender =
            model::tlsf({.frontier_capacity = seed % 4 == 0 ? 1U : 8U, .slab_size = seed % 3 == 0 ? 7168U : 0U});
        const Outcome product =
            run(model::product_trace(scenario), StrategyChoice(contender.spec), model::product_options(scenario));
        REQUIRE(product.placements == model::placements_of(model::simulate(scenario, contender)));
    }
}

TEST_CASE("rmm-pool finds its lender and counts its waits among hundreds of queues") {
    std::vector<std::string> events;
    events.reserve(200);
    for (int queue = 0; queue < 200; ++queue) {
        events.push_back(fmt::format("alloc {0} 256 queue={0}", queue));
    }
    // Only the odd queues are busy, and only 101, 102 and 103 have ranges that touch.
    for (const int queue : {1, 65, 101, 102, 103, 199}) {
        events.push_back(fmt::format("free {0} after={0}:{1}", queue, queue % 2));
    }
    const auto replay = [&](std::string_view requests) {
        return run(fmt::format("{}; {}", fmt::join(events, ";"), requests), "rmm-pool:initial-size=51200");
    };
    const Outcome borrowed = replay("alloc a 256 queue=150");
    CHECK(borrowed.placements.ends_with(" 0:256+256"));
    CHECK(borrowed.metrics().queue_waits == 1);

    // It absorbs 1, 65, 101 and 102. The next borrows from 150, which comes before 199, and waits for those too.
    const Outcome absorbed = replay("alloc a 512 queue=150; alloc b 256 queue=7; alloc c 256 queue=8");
    CHECK(absorbed.placements.ends_with(" 0:25856+512 0:26368+256 0:256+256"));
    CHECK(absorbed.metrics().queue_waits == 3 + 1 + 3);

    CHECK(replay("alloc a 1024 queue=65").metrics().queue_waits == 4);
}

} // namespace allocsim::test
