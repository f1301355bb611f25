#include "sim/analysis/live_ranges.hpp"
#include "tests/support/catch.hpp"
#include "traces/base/random.hpp"

#include <map>

namespace allocsim::test {

TEST_CASE("live ranges agree with a search of all of them") {
    Random random(GENERATE(1U, 2U, 3U));
    const std::uint64_t span = GENERATE(40U, 4000U);
    constexpr std::uint32_t kSlots = 300;
    LiveRanges ranges(kSlots);
    std::vector<std::optional<Extent>> live(kSlots);
    std::array<std::size_t, 2> by_whether_inserted{};
    bool agrees = true;
    for (int step = 0; step < 20'000; ++step) {
        const Slot slot{static_cast<std::uint32_t>(random.below(kSlots))};
        if (std::exchange(live[raw(slot)], std::nullopt)) {
            ranges.erase(slot);
            continue;
        }
        // Often right above another block, as allocators place them, and now and then at the very top.
        const std::optional<Extent>& neighbour = live[random.below(kSlots)];
        const Bytes length{random.between(1, 8)};
        Extent extent =
            Extent::at(SegmentId{static_cast<std::uint32_t>(random.below(3))}, Offset{random.below(span)}, length);
        if (random.below(50) == 0) {
            extent = Extent::at(SegmentId::None, Offset{kMaxUint64 - random.between(1, 8)}, length);
        } else if (neighbour && raw(neighbour->range.end) < kMaxUint64 && random.below(2) == 0) {
            extent = Extent::at(neighbour->segment, neighbour->range.end, length);
        }

        std::map<Uint128, Slot> expected;
        for (std::uint32_t other = 0; other < kSlots; ++other) {
            if (const std::optional<Extent>& held = live[other];
                held && held->start_key() < extent.end_key() && extent.start_key() < held->end_key()) {
                expected.emplace(held->start_key(), Slot{other});
            }
        }
        const bool is_inserted = ranges.try_insert(slot, extent);
        agrees = agrees && is_inserted == expected.empty();
        ++by_whether_inserted.at(is_inserted ? 1 : 0);
        if (is_inserted) {
            live[raw(slot)] = extent;
            continue;
        }
        auto next = expected.begin();
        ranges.visit(extent, [&](Slot met) {
            agrees = agrees && next != expected.end() && next->second == met;
            std::advance(next, agrees ? 1 : 0);
            return agrees;
        });
        agrees = agrees && next == expected.end();
    }
    CHECK(agrees);
    CHECK(by_whether_inserted[0] > 500);
    CHECK(by_whether_inserted[1] > 500);
}

} // namespace allocsim::test
