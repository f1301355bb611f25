#include "traces/base/containers/int_map.hpp"
#include "traces/formats/xla/profile/heap_story.hpp"
#include "traces/formats/xla/profile/range_set.hpp"
#include "traces/model/bfc_sizes.hpp"

#include <cmath>

namespace allocsim::xla {
namespace {

/// Whether the fragmentation moves as it would if all of the limit were held; empty if it hardly moves. An alloc
/// leaves either the largest free chunk as it was, or the rest of the free bytes.
std::optional<bool> holds_whole_limit(const History& history) {
    constexpr double kTellingChange = 1e-4;
    constexpr double kRecordedPrecision = 1e-5;
    std::size_t telling = 0;
    std::size_t agreeing = 0;
    for (std::size_t index = 1; index < history.events.size(); ++index) {
        const AllocatorEvent& event = history.events[index];
        const auto before = static_cast<double>(history.events[index - 1].fragmentation);
        const auto after = static_cast<double>(event.fragmentation);
        const auto free_before = static_cast<double>(raw(saturating_sub(history.limit, event.live_before())));
        const auto free_after = static_cast<double>(raw(saturating_sub(history.limit, event.live_after)));
        if (event.is_alloc && before > 0 && after > 0 && std::abs(after - before) > kTellingChange * before) {
            ++telling;
            const double error = std::min(std::abs(before * free_before - after * free_after),
                                          std::abs((1 - before) * free_before - (1 - after) * free_after));
            agreeing += error <= kRecordedPrecision * std::max(before, after) * free_before ? 1U : 0U;
        }
    }
    return telling > 0 ? std::optional{2 * agreeing > telling} : std::nullopt;
}

/// What a growing allocator held towards the end, by how far its allocs moved the fragmentation; empty if they
/// disagree. The fragmentation falls if the largest free chunk stays as it was, and rises if the alloc is cut from it.
std::optional<Bytes> pool_by_fragmentation(const History& history) {
    constexpr double kPreciseChange = 2e-3;
    constexpr double kAgreement = 2e-3;
    constexpr std::size_t kMostEstimates = 15;
    std::vector<double> estimates;
    for (std::size_t index = history.events.size(); index-- > 1 && estimates.size() < kMostEstimates;) {
        const AllocatorEvent& event = history.events[index];
        const auto before = static_cast<double>(history.events[index - 1].fragmentation);
        const auto after = static_cast<double>(event.fragmentation);
        if (event.is_alloc && before > 0 && after > 0 && std::abs(after - before) > kPreciseChange) {
            const double share = after < before ? (before - after) / (1 - after) : (after - before) / after;
            estimates.push_back(static_cast<double>(raw(event.live_before())) +
                                static_cast<double>(raw(event.block.size)) / share);
        }
    }
    std::ranges::sort(estimates);
    const double median = estimates.empty() ? 0 : estimates[estimates.size() / 2];
    const auto agreeing =
        std::ranges::count_if(estimates, [&](double one) { return std::abs(one - median) <= kAgreement * median; });
    if (agreeing < 2 || 2 * agreeing <= std::ssize(estimates) || median > static_cast<double>(raw(history.limit))) {
        return std::nullopt;
    }
    // Regions are whole MiB, but for one that the limit or the device has cut.
    return std::min(round_down(Bytes{static_cast<std::uint64_t>(median)} + 512_KiB, 1_MiB), history.limit);
}

/// Addresses that free chunks may range over. Its start is known, and its end only to be within some bounds.
struct Piece {
    Address end{};
    Address latest_end{};
};

using Pieces = std::map<Address, Piece>;

/// Where no chunk goes on, though nothing is live beyond: below a block, which is cut from a chunk's low end, and above
/// one with padding, which has taken its whole chunk. Each is paired with whether it is of the second kind.
std::map<Address, bool> find_walls(const History& history) {
    std::map<Address, bool> walls;
    IntMap<bool> starts;
    IntMap<bool> ends;
    const auto note_live = [&](const AddressRange& block, Bytes requested) {
        if (block.size > bfc::rounded(requested) && starts.find(raw(block.end())) == nullptr) {
            walls[block.end()] = true;
        }
        starts.emplace(raw(block.address));
        ends.emplace(raw(block.end()));
    };
    for (const EarlierBlock& earlier : history.earlier) {
        note_live(earlier.block, earlier.block.size);
    }
    for (const AllocatorEvent& event : history.events) {
        if (!event.is_alloc) {
            starts.take(raw(event.block.address));
            ends.take(raw(event.block.end()));
            continue;
        }
        if (ends.find(raw(event.block.address)) == nullptr) {
            walls.try_emplace(event.block.address);
        }
        note_live(event.block, event.requested);
    }
    for (const AllocatorEvent& event : history.events) {
        walls.erase(walls.upper_bound(event.block.address), walls.lower_bound(event.block.end()));
    }
    return walls;
}

Pieces touched_pieces(const History& history) {
    const std::map<Address, bool> walls = find_walls(history);
    RangeSet touched;
    for (const auto& wall : walls) {
        touched.add_wall(wall.first);
    }
    for (const AllocatorEvent& event : history.events) {
        touched.add(event.block);
    }
    Pieces pieces;
    for (auto range = touched.ranges().begin(); range != touched.ranges().end();) {
        const auto [start, end] = *range++;
        const auto wall = walls.find(end);
        const Address next = range != touched.ranges().end() ? range->first : kAddressTop;
        pieces.emplace_hint(pieces.end(), start, Piece{end, wall != walls.end() && wall->second ? end : next});
    }
    return pieces;
}

/// Lengthens pieces until each block is the best fit where it lies, and is cut as it was.
class PieceFitter {
public:
    PieceFitter(const History& history, Pieces pieces)
        : history_(history), pieces_(std::move(pieces)),
          spare_(saturating_sub(round_down(history.limit, bfc::kGranule), history.unseen)),
          steps_left_(16 * history.events.size()) {
        for (const auto& [start, piece] : pieces_) {
            spare_ = saturating_sub(spare_, piece.end - start);
        }
    }

    /// Returns the allocs that still contradict the pieces.
    std::size_t run() {
        constexpr unsigned kMostPasses = 16;
        std::size_t doubts = 0;
        Bytes spare_before{kMaxUint64};
        for (unsigned pass = 0; pass < kMostPasses && std::exchange(spare_before, spare_) != spare_; ++pass) {
            doubts = run_pass();
        }
        return doubts;
    }

    /// The same, for the pieces as they are.
    std::size_t run_once() {
        steps_left_ = 0;
        return run_pass();
    }

    [[nodiscard]] const Pieces& pieces() const { return pieces_; }
    /// What the limit leaves.
    [[nodiscard]] Bytes spare() const { return spare_; }

private:
    std::size_t run_pass() {
        free_ = {};
        for (const auto& [start, piece] : pieces_) {
            free_.add_wall(start);
            free_.add({start, piece.end - start});
        }
        for (const EarlierBlock& earlier : history_.earlier) {
            free_.remove(earlier.block);
        }
        std::size_t doubts = 0;
        for (const AllocatorEvent& event : history_.events) {
            if (event.is_alloc) {
                doubts += explain(event) ? 0U : 1U;
                free_.remove(event.block);
            } else {
                free_.add(event.block);
            }
        }
        return doubts;
    }

    bool explain(const AllocatorEvent& alloc) {
        const Bytes request = bfc::rounded(alloc.requested);
        AddressRange chunk = free_.holding(alloc.block.address).value_or(AddressRange{});
        const Bytes worth_cutting = request + std::min(request, bfc::kDefaultSlack);
        if (chunk.size > alloc.block.size && chunk.size < worth_cutting &&
            (alloc.block.size > request || !lengthen(chunk, worth_cutting))) {
            return false;
        }
        for (std::optional<AddressRange> rival; (rival = free_.best_fit(request)) != chunk;) {
            if (!rival || !lengthen(*rival, chunk.size + (rival->address < chunk.address ? bfc::kGranule : 0_B))) {
                return false;
            }
        }
        return chunk.address == alloc.block.address;
    }

    /// Only a chunk at the end of its piece can be longer than it seems.
    bool lengthen(AddressRange& chunk, Bytes size) {
        Piece& piece = std::prev(pieces_.upper_bound(chunk.address))->second;
        const Bytes more = saturating_sub(size, chunk.size);
        if (chunk.end() != piece.end || more == 0_B || more > std::min(spare_, piece.latest_end - piece.end) ||
            steps_left_ == 0) {
            return false;
        }
        --steps_left_;
        free_.add({piece.end, more});
        piece.end = piece.end + more;
        spare_ -= more;
        chunk.size = size;
        return true;
    }

    const History& history_;
    Pieces pieces_;
    Bytes spare_;
    /// Keeps the work in proportion to the history.
    std::size_t steps_left_;
    RangeSet free_;
};

/// With `rest` more bytes that no block was seen in: at the end of that piece, or else in one of their own above all.
/// Empty if either contradicts more allocs.
std::optional<Pieces> with_unseen_bytes(const History& history, Pieces pieces, Address start, Bytes rest,
                                        std::size_t doubts) {
    if (Piece& piece = pieces.at(start); rest <= piece.latest_end - piece.end) {
        const Address end = std::exchange(piece.end, piece.end + rest);
        if (PieceFitter(history, pieces).run_once() <= doubts) {
            return pieces;
        }
        piece.end = end;
    }
    const Address above = pieces.rbegin()->second.end + bfc::kGranule;
    if (rest == 0_B || above + rest > kAddressTop) {
        return std::nullopt;
    }
    pieces[above] = {above + rest};
    return PieceFitter(history, pieces).run_once() <= doubts ? std::optional{std::move(pieces)} : std::nullopt;
}

} // namespace

HeapStory guess_start(const History& history, bool usually_grows) {
    PieceFitter fitter(history, touched_pieces(history));
    HeapStory story;
    story.doubts = fitter.run();
    const Pieces& least = fitter.pieces();
    const bool spans_more_than_limit = least.rbegin()->second.end - least.begin()->first > history.limit;
    story.settings.grows = spans_more_than_limit || !holds_whole_limit(history).value_or(!usually_grows);
    // The untouched part of a preallocated region lies above the blocks. Otherwise it is likeliest in the largest.
    Address start = least.rbegin()->first;
    Bytes rest = fitter.spare();
    if (story.settings.grows) {
        start = std::ranges::max_element(least, {}, [](const auto& one) { return one.second.end - one.first; })->first;
        rest = saturating_sub(rest, history.limit - pool_by_fragmentation(history).value_or(0_B));
        rest = round_down(rest, bfc::kGranule);
    }
    for (const auto& [address, piece] : with_unseen_bytes(history, least, start, rest, story.doubts).value_or(least)) {
        story.regions.push_back({address, piece.end - address});
    }
    return story;
}

} // namespace allocsim::xla
