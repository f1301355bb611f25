#include "sim/analysis/live_ranges.hpp"

#include <bit>

namespace allocsim {

LiveRanges::LiveRanges(std::size_t slot_count)
    : nodes_(slot_count + kEnds), guesses_(std::bit_ceil(4 * nodes_.size())),
      guess_shift_(static_cast<unsigned>(std::countl_zero(std::uint64_t{guesses_.size() - 1}))) {
    node(Link::First) = {Range{}, SegmentId{0}};
}

LiveRanges::Link LiveRanges::last_below(Uint128 key) {
    // So a long walk pays for itself: none of its stretches is walked at length again.
    constexpr unsigned kIndexStride = 6;
    const auto indexed = index_.locate(key).before();
    Link at = indexed ? indexed.value() : Link::First;
    for (unsigned steps = 1; node(node(at).above).start_key() < key; ++steps) {
        at = node(at).above;
        if (steps % kIndexStride == 0) {
            index_.insert(node(at).start_key(), at);
            node(at).is_indexed = true;
        }
    }
    return at;
}

} // namespace allocsim
