#include "tests/support/property.hpp"
#include "traces/formats/shared/live_ids.hpp"
#include <map>

namespace allocsim::test {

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

} // namespace allocsim::test
