#include "traces/formats/xla/profile/heap_story.hpp"
#include "traces/formats/xla/profile/range_set.hpp"
#include "traces/model/bfc_sizes.hpp"

#include <cmath>

namespace allocsim::xla {
namespace {

/// A block outside the regions starts a new one, whose size follows from the allocator's rules. If the device refused
/// that much, the recorded fragmentation soon shows which of the smaller sizes it gave.
class GrowthFollower {
public:
    GrowthFollower(const History& history, bool grows)
        : history_(history), story_{{.grows = grows}}, step_(history.limit, grows) {}

    /// Gives up once it has more doubts than that.
    void run(std::size_t most_doubts) {
        for (std::size_t index = 0; index < history_.events.size() && story_.doubts <= most_doubts; ++index) {
            const AllocatorEvent& event = history_.events[index];
            if (event.is_alloc) {
                take_alloc(index);
            } else if (strays_.erase(event.block.address) == 0) {
                free_.add(event.block);
            }
            if (!agrees_with(event) && !shrink_newest([&] { return agrees_with(event); })) {
                ++story_.doubts;
            }
        }
    }

    /// Less is better.
    [[nodiscard]] std::pair<std::size_t, std::size_t> misfit() const { return {story_.doubts, refusals_}; }
    [[nodiscard]] HeapStory story() && { return std::move(story_); }

private:
    /// Bounds the work of a collection. Regions double in size, so a real allocator has far fewer.
    static constexpr std::size_t kMostRegions = 1000;

    [[nodiscard]] bool agrees_with(const AllocatorEvent& event) const {
        constexpr double kRecordedPrecision = 2e-5;
        const auto total = static_cast<double>(raw(free_.total()));
        return std::isnan(event.fragmentation) ||
               (total > 0 && std::abs(1 - static_cast<double>(raw(free_.largest())) / total -
                                      static_cast<double>(event.fragmentation)) <= kRecordedPrecision);
    }

    void take_alloc(std::size_t index) {
        const AllocatorEvent& event = history_.events[index];
        const std::optional<AddressRange> chunk = free_.holding(event.block.address);
        if (chunk && chunk->address < event.block.address && story_.settings.grows) {
            shrink_newest([&] { return !free_.holding(event.block.address); });
        } else if (chunk && chunk->size > event.block.size && event.block.size > bfc::rounded(event.requested)) {
            shrink_newest([&] { return free_.holding(event.block.address) == event.block; });
        }
        if (!free_.remove(event.block) && !(grow(index) && free_.remove(event.block))) {
            strays_.insert(event.block.address);
            ++story_.doubts;
        }
    }

    [[nodiscard]] Bytes room() const {
        return round_down(saturating_sub(history_.limit, held_.total()), bfc::kGranule);
    }

    bool grow(std::size_t index) {
        const AddressRange block = history_.events[index].block;
        const Bytes request = bfc::rounded(history_.events[index].requested);
        if (free_.largest() >= request && !shrink_newest([&] { return free_.largest() < request; })) {
            ++story_.doubts;
        }
        if (request > room() || held_.overlaps(block)) {
            collect(index);
        }
        if (held_.overlaps(block) || regions_.size() == kMostRegions) {
            return false;
        }
        const auto above = held_.ranges().lower_bound(block.address);
        const Bytes space = (above != held_.ranges().end() ? above->first : kAddressTop) - block.address;
        // A block with padding has taken its whole region.
        const Bytes most = block.size > request ? block.size : space;
        Bytes size = std::min(step_.raise_to(request), room());
        for (refusals_ += size > most ? 1U : 0U; size > most;) {
            size = bfc::backed_off(size);
        }
        story_.doubts += size < block.size ? 1U : 0U;
        step_.note_success();
        const AddressRange region{block.address, std::max(size, block.size)};
        for (RangeSet* set : {&held_, &free_}) {
            set->add_wall(region.address);
            set->add(region);
        }
        regions_.push_back(region);
        story_.calls.push_back({index, {DriverCall::Reserve, region}});
        is_newest_certain_ = false;
        return true;
    }

    void collect(std::size_t index) {
        std::erase_if(regions_, [&](const AddressRange& region) {
            if (!free_.remove(region)) {
                return false;
            }
            held_.remove(region);
            held_.remove_wall(region.address);
            free_.remove_wall(region.address);
            story_.calls.push_back({index, {DriverCall::Release, region}});
            story_.settings.has_collected = true;
            is_newest_certain_ = true;
            return true;
        });
    }

    /// To the first size that the allocator would have asked for after refusals, and that `fits`. Tried once a region.
    template <class Fits>
    bool shrink_newest(Fits fits) {
        if (std::exchange(is_newest_certain_, true)) {
            return false;
        }
        AddressRange& region = regions_.back();
        Bytes size = region.size;
        for (Bytes smaller = bfc::backed_off(size);
             smaller > 0_B && free_.remove({region.address + smaller, size - smaller});
             smaller = bfc::backed_off(size)) {
            size = smaller;
            if (fits()) {
                held_.remove({region.address + size, region.size - size});
                region.size = story_.calls.back().call.range.size = size;
                ++refusals_;
                return true;
            }
        }
        if (size < region.size) {
            free_.add({region.address + size, region.size - size});
        }
        return false;
    }

    const History& history_;
    HeapStory story_;
    bfc::GrowthStep step_;
    /// The oldest first.
    std::vector<AddressRange> regions_;
    RangeSet held_;
    RangeSet free_;
    /// Live blocks that lie in no region.
    std::set<Address> strays_;
    std::size_t refusals_ = 0;
    bool is_newest_certain_ = true;
};

} // namespace

HeapStory follow_growth(const History& history, bool usually_grows) {
    GrowthFollower usual(history, usually_grows);
    usual.run(kMaxUint64);
    if (usual.misfit() == std::pair<std::size_t, std::size_t>{}) {
        return std::move(usual).story();
    }
    GrowthFollower other(history, !usually_grows);
    other.run(usual.misfit().first);
    return std::move(other.misfit() < usual.misfit() ? other : usual).story();
}

} // namespace allocsim::xla
