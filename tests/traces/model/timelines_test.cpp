#include "tests/support/catch.hpp"
#include "traces/base/random.hpp"
#include "traces/model/timelines.hpp"

#include <map>

namespace allocsim::test {

TEST_CASE("timelines remember each pair's highest wait, whether a queue waits for few others or for many") {
    const std::uint32_t queues = GENERATE(1U, 5U, 40U, 300U);
    Random random(queues);
    Timelines timelines(queues);
    std::map<std::pair<QueueId, QueueId>, std::uint64_t> reference;
    // Low queues come up far more often, so that rows of both kinds are in use at once.
    const auto pick = [&](std::uint64_t count) {
        return QueueId{static_cast<std::uint32_t>(random.below(1 + random.below(count)))};
    };
    const auto agrees_on = [&](QueueId queue, QueueId on) {
        const auto is_safe = [&](std::uint64_t value) {
            return timelines.is_safe(std::array{FrontierEntry{on, QueueValue{value}}}, queue);
        };
        const std::uint64_t waited = reference[{queue, on}];
        return is_safe(waited) && is_safe(waited + 1) == timelines.is_on({on, QueueValue{}}, queue);
    };
    bool agrees = true;
    for (std::uint64_t step = 0; step < 10000; ++step) {
        const QueueId queue = pick(queues);
        const QueueId on = pick(timelines.size());
        const std::uint64_t value = step / 8 + random.below(200);
        timelines.wait(queue, {on, QueueValue{value}});
        reference[{queue, on}] = std::max(reference[{queue, on}], value);
        agrees =
            agrees && agrees_on(queue, on) && agrees_on(queue, pick(timelines.size())) && agrees_on(pick(queues), on);
    }
    CHECK(agrees);
}

} // namespace allocsim::test
