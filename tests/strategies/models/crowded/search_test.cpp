#include "strategies/models/caching/cache.hpp"
#include "strategies/models/registry.hpp"
#include "strategies/structures/hole_set.hpp"
#include "tests/support/catch.hpp"
#include "traces/base/random.hpp"

namespace allocsim::test {
namespace {

template <class Fit>
Tile best_by_scan(const HoleSet<Fit>& holes, Bytes size, Bytes align) {
    Tile best = Tile::None;
    for (Tile tile = HoleSet<Fit>::kFirst; tile != Tile::None; tile = holes.above(tile)) {
        if (holes[tile].is_hole && Fit::room(holes.range(tile), align) >= size &&
            (best == Tile::None || Fit::rank(holes.range(tile)) < Fit::rank(holes.range(best)))) {
            best = tile;
        }
    }
    return best;
}

template <class Fit>
bool agrees_with_a_scan(std::uint64_t seed) {
    Random random(seed);
    HoleSet<Fit> holes(1_MiB);
    // The first index is not that of 1, so a prime alignment may find no divisor.
    holes.take(1_B, 2_B);
    std::vector<Tile> live;
    for (Tile rest = HoleSet<Fit>::kFirst; live.size() < 800;) {
        live.push_back(rest);
        rest = holes.split(rest, Bytes{random.between(1, 200)});
    }
    for (int step = 0; step < 900 && !live.empty(); ++step) {
        if (step < 300 || step % 2 == 0) {
            std::swap(live[random.below(live.size())], live.back());
            holes.file(holes.absorb_neighbours(live.back()));
            live.pop_back();
            continue;
        }
        const Bytes size{random.between(1, 300)};
        const Bytes align{random.between(2, 90)};
        const Tile expected = best_by_scan(holes, size, align);
        if (holes.take(size, align) != expected) {
            return false;
        }
        if (expected != Tile::None) {
            holes.trim(expected, size);
            live.push_back(expected);
        }
    }
    return true;
}

using caching::BlockRef;
using caching::BlockState;

BlockRef vacant_row_by_scan(const caching::Cache& cache, BlockRef first, Bytes size) {
    BlockRef start = BlockRef::None;
    bool has_unmapped = false;
    for (BlockRef ref = first; ref != BlockRef::None; ref = cache[ref].above) {
        if (cache[ref].state == BlockState::Taken) {
            start = BlockRef::None;
            has_unmapped = false;
            continue;
        }
        start = start == BlockRef::None ? ref : start;
        has_unmapped = has_unmapped || cache[ref].state == BlockState::Unmapped;
        if (has_unmapped && cache[ref].range.end - cache[start].range.start >= size) {
            return start;
        }
    }
    return BlockRef::None;
}

/// Takes the low end of a vacant block, or makes a taken one free or unmapped.
void change_a_block(caching::Cache& cache, BlockRef first, Random& random) {
    const Offset offset{random.below(300)};
    BlockRef ref = first;
    while (cache[ref].range.end <= offset) {
        ref = cache[ref].above;
    }
    const BlockState state = cache[ref].state;
    if (state == BlockState::Taken) {
        cache.put(ref, random.below(2) == 0 ? BlockState::Free : BlockState::Unmapped);
    } else if (random.below(3) == 0) {
        cache.take(ref);
        if (const Bytes kept{random.between(1, 4)}; kept < cache[ref].size()) {
            cache.put(cache.split(ref, kept), state);
        }
    }
}

} // namespace

TEST_CASE("among hundreds of holes and 89 alignments a search finds what a scan does") {
    const std::uint64_t seed = GENERATE(1U, 2U);
    CHECK(agrees_with_a_scan<FirstFit>(seed));
    CHECK(agrees_with_a_scan<BestFit>(seed));
}

TEST_CASE("the place where an expandable segment grows is the one that a scan finds") {
    const StrategyInfo info = caching_info();
    const caching::Options options(Settings(info.name, info.parameters), kUnknownCapacity);
    caching::Cache cache(options);
    caching::FreeList& list = cache.list_for(QueueId{}, TextId::None, true);
    const BlockRef first = cache.add_segment({.size = 300_B, .is_mappable = true}, list);
    for (BlockRef rest = first; cache[rest].size() > 2_B;) {
        rest = cache.split(rest, 2_B);
    }
    Random random(1);
    std::size_t found = 0;
    for (int step = 0; step < 10000; ++step) {
        change_a_block(cache, first, random);
        const Bytes size{random.between(1, 80)};
        const BlockRef expected = vacant_row_by_scan(cache, first, size);
        REQUIRE(cache.first_vacant_row(list, size) == expected);
        found += expected != BlockRef::None ? 1 : 0;
    }
    CHECK((found > 1000 && found < 9000));
}

} // namespace allocsim::test
