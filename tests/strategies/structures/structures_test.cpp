#include "strategies/models/tlsf/size_classes.hpp"
#include "tests/support/catch.hpp"
#include "traces/base/containers/sorted_map.hpp"
#include "traces/base/random.hpp"

#include <map>

namespace allocsim::test {
namespace {

struct Weighed {
    std::uint64_t weight = 0;
};

using Map = SortedMap<std::uint64_t, Weighed>;
using Reference = std::map<std::uint64_t, std::uint64_t>;

bool is_same(Map::Cursor cursor, const Reference& reference, Reference::const_iterator expected) {
    if (expected == reference.end()) {
        return !cursor;
    }
    return cursor && cursor.key() == expected->first && cursor.value().weight == expected->second;
}

bool agrees_around(const Map& map, const Reference& reference, std::uint64_t key) {
    const auto above = reference.lower_bound(key);
    const auto below = above == reference.begin() ? reference.end() : std::prev(above);
    const Map::Cursor after = map.locate(key).after();
    return is_same(after, reference, above) && is_same(map.locate(key).before(), reference, below) &&
           (!after || is_same(after.previous(), reference, below));
}

/// Every entry in order, and the search for each weight that is heavier than all before it.
bool agrees_throughout(const Map& map, const Reference& reference) {
    Map::Cursor cursor = map.first();
    Map::Cursor record;
    std::uint64_t unseen_weight = 0;
    for (auto expected = reference.begin(); expected != reference.end(); ++expected, cursor = cursor.next()) {
        if (!is_same(cursor, reference, expected)) {
            return false;
        }
        if (expected->second >= unseen_weight) {
            if ((record && !is_same(Map::next_at_least(record, unseen_weight), reference, expected)) ||
                !is_same(map.first_at_least(unseen_weight), reference, expected) ||
                !is_same(map.first_at_least(expected->second), reference, expected)) {
                return false;
            }
            unseen_weight = expected->second + 1;
            record = cursor;
        }
    }
    return !cursor && !map.first_at_least(unseen_weight) && !(record && Map::next_at_least(record, unseen_weight));
}

} // namespace

TEST_CASE("a sorted map follows std::map as it grows three levels deep and empties again") {
    // Removing from one end empties whole subtrees; removing at random thins them all.
    const std::uint64_t removal_span = GENERATE(1ULL, 1ULL << 20U);
    Random random(removal_span);
    Map map;
    Reference reference;
    bool agrees = true;
    for (const std::size_t target : {3000U, 0U, 25000U, 10U, 2000U, 0U}) {
        for (std::size_t step = 0; reference.size() != target; ++step) {
            const std::uint64_t key = random.below(1U << 20U);
            if (reference.empty() || (reference.size() < target) == (random.below(8) != 0)) {
                // Rising with the key, so that many entries are the heaviest so far.
                if (const auto [entry, is_new] = reference.emplace(key, key + random.below(20000)); is_new) {
                    map.insert(key, {entry->second});
                }
            } else {
                auto entry = reference.lower_bound(key % removal_span);
                entry = entry == reference.end() ? std::prev(entry) : entry;
                map.erase(entry->first);
                reference.erase(entry);
            }
            agrees =
                agrees && agrees_around(map, reference, key) && (step % 1500 != 0 || agrees_throughout(map, reference));
        }
        REQUIRE(agrees);
        REQUIRE(agrees_throughout(map, reference));
        CHECK(map.empty() == (target == 0));
    }
}

TEST_CASE("a sorted map that was filled in order takes keys between those") {
    Map map;
    Reference reference;
    bool agrees = true;
    for (const std::uint64_t first : {0U, 2U, 1U}) {
        for (std::uint64_t key = first; key < 9000; key += 3) {
            reference.emplace(key, key);
            map.insert(key, {key});
            agrees = agrees && agrees_around(map, reference, key);
        }
        REQUIRE(agrees);
        REQUIRE(agrees_throughout(map, reference));
    }
}

TEST_CASE("bookmarks stay safe, however a sorted map's leaves have split and been used again") {
    Random random(GENERATE(1U, 2U, 3U));
    Map map;
    Reference reference;
    std::map<std::uint64_t, Bookmark> bookmarks;
    std::array<std::size_t, 2> by_whether_moved{};
    bool agrees = true;
    for (const std::size_t target : {2000U, 0U, 2000U, 100U, 1000U}) {
        while (reference.size() != target) {
            const std::uint64_t key = random.below(1U << 14U);
            if (reference.empty() || (reference.size() < target) == (random.below(3) != 0)) {
                if (reference.emplace(key, key).second) {
                    bookmarks[key] = map.insert(key, {key});
                }
            } else if (const auto entry = reference.lower_bound(key); entry != reference.end()) {
                const Map::Cursor marked = map.at(bookmarks.at(entry->first));
                agrees = agrees && (!marked || is_same(marked, reference, reference.find(marked.key())));
                ++by_whether_moved.at(is_same(marked, reference, entry) ? 0 : 1);
                map.erase(entry->first, bookmarks.at(entry->first));
                reference.erase(entry);
            }
            agrees = agrees && agrees_around(map, reference, key);
        }
        REQUIRE(agrees);
        REQUIRE(agrees_throughout(map, reference));
    }
    CHECK(by_whether_moved[1] > 0);
    CHECK(by_whether_moved[0] > by_whether_moved[1]);
}

TEST_CASE("tlsf has 32 size classes for each doubling") {
    using tlsf::class_holding;
    using tlsf::class_serving;
    CHECK(class_holding(63_B) + 1 == class_holding(64_B));
    CHECK(class_holding(64_B) == class_holding(65_B));
    CHECK(class_holding(4096_B) == class_holding(4223_B));
    CHECK(class_holding(4096_B) + 1 == class_holding(4224_B));
    CHECK(class_holding(4096_B) + 32 == class_holding(8192_B));
    CHECK(class_serving(999424_B) == class_holding(1000000_B));
    CHECK(class_serving(999425_B) == class_holding(1000000_B) + 1);
}

} // namespace allocsim::test
