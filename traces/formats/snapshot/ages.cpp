#include "traces/formats/snapshot/ages.hpp"

#include <tuple>

namespace allocsim::snapshot {
namespace {

// Programs repeat themselves, so a history's beginning shows its ties; and every pair of segments has a bit.
constexpr std::size_t kEventsStudied = 150'000;
constexpr std::size_t kMostSegmentsOrdered = 8192;

/// Follows the free blocks of the first ordinary segments, by the recorded addresses.
class TieStudy {
public:
    TieStudy(const StartState& start, const RecordedSettings& settings)
        : start_(start), settings_(settings), beats_(start.segments.size(), std::vector<bool>(start.segments.size())) {
        std::map<std::tuple<std::uint64_t, std::string_view, bool>, std::size_t> lists;
        for (std::size_t index = 0; index < start.segments.size(); ++index) {
            const StartSegment& segment = start.segments[index];
            lists_.push_back(
                lists.try_emplace({segment.queue, segment.pool, segment.is_small}, lists.size()).first->second);
            if (!segment.mapped.empty()) {
                continue;
            }
            Address free_from = segment.range.address;
            for (const AddressRange& block : segment.blocks) {
                add_hole({{free_from, block.address - free_from}, index});
                live_[raw(block.address)] = {block, index};
                free_from = block.end();
            }
            add_hole({{free_from, segment.range.end() - free_from}, index});
        }
    }

    void follow(const HistoryEvent& event) {
        const std::optional<Piece> just_released = std::exchange(released_, std::nullopt);
        if (event.action == Action::Alloc) {
            allocate(event.range);
        } else if (event.action == Action::FreeCompleted) {
            free(event.range.address);
        } else if (event.action == Action::SegmentFree) {
            released_ = take_hole(holes_.find(event.range.address));
            // A flush goes in list order too, but a retry that picks oversized blocks goes against it.
            const bool is_flush = event.releaser != Releaser::Allocator || !settings_.releases_selectively();
            if (is_flush && just_released && released_ && &equals_of(*just_released) == &equals_of(*released_)) {
                beats_[just_released->segment][released_->segment] = true;
            }
        }
    }

    /// Each segment's place in an order that has winners before losers. Those that contradict each other come last.
    [[nodiscard]] std::vector<std::uint64_t> ages() const {
        const std::size_t count = beats_.size();
        std::vector<std::size_t> defeats(count);
        std::vector<std::size_t> order;
        for (const std::vector<bool>& losers : beats_) {
            std::ranges::transform(defeats, losers, defeats.begin(),
                                   [](std::size_t sum, bool lost) { return sum + (lost ? 1 : 0); });
        }
        for (std::size_t segment = 0; segment < count; ++segment) {
            if (defeats[segment] == 0) {
                order.push_back(segment);
            }
        }
        std::vector<std::uint64_t> places(count, count);
        for (std::size_t place = 0; place < order.size(); ++place) {
            const std::size_t winner = order[place];
            places[winner] = place;
            for (std::size_t loser = 0; loser < count; ++loser) {
                if (beats_[winner][loser] && --defeats[loser] == 0) {
                    order.push_back(loser);
                }
            }
        }
        return places;
    }

private:
    struct Piece {
        AddressRange range;
        std::size_t segment = 0;
    };
    using Holes = std::map<Address, Piece>;

    std::vector<std::size_t>& equals_of(const Piece& hole) { return equals_[{lists_[hole.segment], hole.range.size}]; }

    void add_hole(const Piece& hole) {
        if (hole.range.size > 0_B) {
            holes_.emplace(hole.range.address, hole);
            equals_of(hole).push_back(hole.segment);
        }
    }

    std::optional<Piece> take_hole(Holes::iterator at) {
        if (at == holes_.end()) {
            return std::nullopt;
        }
        const Piece hole = holes_.extract(at).mapped();
        std::vector<std::size_t>& equals = equals_of(hole);
        if (const auto entry = std::ranges::find(equals, hole.segment); entry != equals.end()) {
            equals.erase(entry);
        }
        return hole;
    }

    void allocate(AddressRange request) {
        const std::optional<Piece> hole = take_hole(holes_.find(request.address));
        if (!hole) {
            return;
        }
        for (const std::size_t loser : equals_of(*hole)) {
            beats_[hole->segment][loser] = loser != hole->segment;
        }
        const Bytes length = settings_.block_length(request.size, hole->range.size, start_.segments[hole->segment]);
        live_[raw(request.address)] = {{request.address, length}, hole->segment};
        add_hole({{request.address + length, hole->range.size - length}, hole->segment});
    }

    void free(Address address) {
        std::optional<Piece> block = live_.take(raw(address));
        if (!block) {
            return;
        }
        const auto join = [&](Holes::iterator at) {
            const bool touches = at != holes_.end() && at->second.segment == block->segment &&
                                 (at->first == block->range.end() || at->second.range.end() == block->range.address);
            if (const std::optional<Piece> hole = take_hole(touches ? at : holes_.end())) {
                block->range = {std::min(block->range.address, hole->range.address),
                                block->range.size + hole->range.size};
            }
        };
        join(holes_.upper_bound(address));
        const auto above = holes_.upper_bound(address);
        join(above == holes_.begin() ? holes_.end() : std::prev(above));
        add_hole(*block);
    }

    const StartState& start_;
    const RecordedSettings& settings_;
    /// By segment: the number of its free list, and the segments that it has won a tie against.
    std::vector<std::size_t> lists_;
    std::vector<std::vector<bool>> beats_;
    Holes holes_;
    /// The segments with a hole of some size, by the list and that size.
    std::map<std::pair<std::size_t, Bytes>, std::vector<std::size_t>> equals_;
    /// By the last event.
    std::optional<Piece> released_;
    /// By address.
    IntMap<Piece> live_;
};

} // namespace

void learn_ages(StartState& start, const DeviceState& device) {
    if (start.segments.size() < 2 || start.segments.size() > kMostSegmentsOrdered) {
        return;
    }
    TieStudy study(start, device.settings);
    for (const HistoryEvent& event : std::span(device.history).first(std::min(device.history.size(), kEventsStudied))) {
        study.follow(event);
    }
    const std::vector<std::uint64_t> ages = study.ages();
    for (std::size_t index = 0; index < ages.size(); ++index) {
        start.segments[index].order = ages[index];
    }
}

} // namespace allocsim::snapshot
