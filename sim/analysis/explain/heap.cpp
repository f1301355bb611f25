#include "sim/analysis/explain/heap.hpp"
#include "sim/analysis/explain/site_details.hpp"
#include "sim/engine/adoption.hpp"

namespace allocsim {
namespace {

constexpr std::size_t kMostSites = 10;
constexpr std::size_t kMostParts = 3;
constexpr std::size_t kMostPins = 5;

/// The positions of a block's alloc and free.
struct Life {
    std::size_t alloc = 0;
    /// The number of events, if it is never freed.
    std::size_t free = 0;

    [[nodiscard]] std::size_t length() const { return free - alloc; }
};

/// One for each block.
std::vector<Life> lives_of(const Trace& trace, std::span<const GrantedBlock> blocks) {
    constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::pair<BlockId, std::uint32_t>> by_id;
    by_id.reserve(blocks.size());
    for (const GrantedBlock& block : blocks) {
        by_id.emplace_back(block.id, static_cast<std::uint32_t>(by_id.size()));
    }
    std::ranges::sort(by_id);

    std::vector<Life> lives(blocks.size(), {.free = trace.events.size()});
    std::vector<std::uint32_t> in_slot(trace.slot_count, kNone);
    auto next = by_id.begin();
    const auto next_id = [&] { return next != by_id.end() ? raw(next->first) : kNone; };
    std::uint32_t wanted = next_id();
    std::uint32_t allocs = 0;
    for (std::size_t index = 0, open = blocks.size(); open > 0 && index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        trace.events.prefetch_after(index);
        if (event.op > Op::Free) {
            continue;
        }
        allocs += static_cast<std::uint32_t>(event.op == Op::Alloc);
        std::uint32_t& block = in_slot[raw(event.slot())];
        // The next event of a slot that has a block is its free.
        if (block != kNone) {
            lives[std::exchange(block, kNone)].free = index;
            --open;
        } else if (allocs > wanted) {
            lives[next->second] = {index, event.failed() ? index : trace.events.size()};
            block = event.failed() ? kNone : next->second;
            ++next;
            wanted = next_id();
        }
    }
    return lives;
}

/// The items come in order of name, which so decides among equals.
template <class Item, class Size>
void keep_largest(std::vector<Item>& items, std::size_t count, Size size_of) {
    std::ranges::stable_sort(items, std::greater{}, size_of);
    items.resize(std::min(items.size(), count));
}

/// A run of live blocks that touch.
struct Island {
    Extent extent;
    /// The block that lives longest.
    std::size_t anchor = 0;
    Bytes pinned;
};

class HeapExplainer {
public:
    HeapExplainer(const Trace& trace, Origins& origins, std::vector<GrantedBlock> by_place)
        : trace_(trace), origins_(origins), blocks_(std::move(by_place)), lives_(lives_of(trace, blocks_)) {}

    std::vector<SiteShare> sites() {
        std::map<Origin, Share> by_origin;
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            by_origin[origins_.of(lives_[block].alloc)].add(blocks_[block].requested);
        }
        std::vector<SiteShare> sites;
        for (auto& [origin, share] : by_origin) {
            if (sites.empty() || sites.back().whole.name != origin.site) {
                sites.emplace_back().whole.name = origin.site;
            }
            sites.back().whole.add(share);
            if (!origin.via.empty()) {
                share.name = origin.via;
                sites.back().parts.push_back(share);
            }
        }
        for (SiteShare& site : sites) {
            add_contents(site);
            keep_largest(site.parts, kMostParts, &Share::bytes);
        }
        return sites;
    }

    /// A compiled program's heap is split as it is at that program's own peak.
    void add_contents(SiteShare& site) const {
        const std::vector<BlockContents>& all = trace_.header.facts.contents;
        if (const auto found = std::ranges::find(all, site.whole.name, &BlockContents::tag);
            found != all.end() && site.whole.blocks == 1) {
            for (const BlockPart& part : found->parts) {
                site.parts.push_back({part.name, part.bytes, part.buffers, {}});
            }
        }
    }

    [[nodiscard]] std::vector<LiveBlock> live_blocks() const {
        std::vector<LiveBlock> live;
        live.reserve(blocks_.size());
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            live.push_back({blocks_[block].id, lives_[block].alloc});
        }
        return live;
    }

    /// Where segments have no owners, only the live blocks do, and the rest is one share.
    [[nodiscard]] std::vector<OwnerShare> shares_by_request(const Breakdown& whole) const {
        std::map<Owner, Bytes> requested;
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            const Event& request = trace_.events[lives_[block].alloc];
            Bytes& sum = requested[{request.queue, plain_pool(trace_, trace_.detail(request).pool)}];
            sum = saturating_add(sum, blocks_[block].requested);
        }
        std::vector<OwnerShare> shares{{std::nullopt, whole}};
        shares.front().held.requested = 0_B;
        for (const auto& [owner, bytes] : requested) {
            shares.emplace_back(OwnerShare{owner, {}}).held.requested = bytes;
        }
        return shares;
    }

    /// Each stranded range is charged to the longer-lived of the islands beside it that are smaller than it is.
    std::vector<Pin> pins(const std::vector<Extent>& stranded, StrategyTraits traits) {
        std::vector<Island> islands = find_islands();
        for (const Extent& hole : stranded) {
            const auto above = std::ranges::lower_bound(islands, hole.end_key(), {},
                                                        [](const Island& island) { return island.extent.start_key(); });
            Island* high = above != islands.end() && above->extent.start_key() == hole.end_key() ? &*above : nullptr;
            Island* low =
                above != islands.begin() && (above - 1)->extent.end_key() == hole.start_key() ? &*(above - 1) : nullptr;
            // The two ends of a range that is always held are there whatever is live.
            if (!(traits.is_fixed_range || traits.preallocates) || (low != nullptr && high != nullptr)) {
                charge(hole.range.length(), low, high);
            }
        }
        std::ranges::stable_sort(islands, std::greater{}, &Island::pinned);
        std::map<Origin, Pin> by_origin;
        for (const Island& island : islands) {
            if (island.pinned > 0_B) {
                add_pin(by_origin, island);
            }
        }
        std::vector<Pin> pins;
        pins.reserve(by_origin.size());
        for (auto& [origin, pin] : by_origin) {
            pins.push_back(std::move(pin));
        }
        return pins;
    }

private:
    [[nodiscard]] std::vector<Island> find_islands() const {
        std::vector<Island> islands;
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            const Extent& extent = blocks_[block].extent;
            if (islands.empty() || islands.back().extent.end_key() < extent.start_key()) {
                islands.push_back({extent, block, 0_B});
                continue;
            }
            Island& island = islands.back();
            island.extent.range.end = std::max(island.extent.range.end, extent.range.end);
            island.anchor = lives_[block].length() > lives_[island.anchor].length() ? block : island.anchor;
        }
        return islands;
    }

    void charge(Bytes hole, Island* low, Island* high) const {
        Island* culprit = nullptr;
        for (Island* island : {low, high}) {
            if (island != nullptr && island->extent.range.length() < hole &&
                (culprit == nullptr || lives_[island->anchor].length() > lives_[culprit->anchor].length())) {
                culprit = island;
            }
        }
        if (culprit != nullptr) {
            culprit->pinned += hole;
        }
    }

    void add_pin(std::map<Origin, Pin>& by_origin, const Island& island) {
        const Life life = lives_[island.anchor];
        const auto [entry, is_new] = by_origin.try_emplace(origins_.of(life.alloc));
        Pin& pin = entry->second;
        if (is_new) {
            pin.origin = entry->first;
            pin.worst = blocks_[island.anchor].id;
            if (life.alloc >= trace_.start_blocks) {
                pin.allocated_at = trace_.number_in_file(life.alloc);
            }
            if (life.free < trace_.events.size()) {
                pin.freed_at = trace_.number_in_file(life.free);
            }
        }
        pin.pinned += island.pinned;
        pin.size = saturating_add(pin.size, blocks_[island.anchor].requested);
        ++pin.blocks;
    }

    const Trace& trace_;
    Origins& origins_;
    /// By place.
    std::vector<GrantedBlock> blocks_;
    std::vector<Life> lives_;
};

} // namespace

HeapExplanation explain_heap(const Trace& trace, Origins& origins, HeapPicture picture, StrategyTraits traits,
                             std::vector<OwnerShare> owners, const Program* program) {
    std::ranges::sort(picture.live, {},
                      [](const GrantedBlock& block) { return std::pair{block.extent.start_key(), block.id}; });
    HeapExplainer explainer(trace, origins, picture.live);
    std::vector<Extent> stranded;
    const Breakdown whole = break_down(std::move(picture), &stranded);
    HeapExplanation heap{.sites = explainer.sites(), .pins = explainer.pins(stranded, traits)};
    heap.site_count = heap.sites.size();
    heap.owners = traits.has_owned_segments ? std::move(owners) : explainer.shares_by_request(whole);
    sort_by_free(heap.owners, trace);
    keep_largest(heap.sites, kMostSites, [](const SiteShare& site) { return site.whole.bytes; });
    keep_largest(heap.pins, kMostPins, &Pin::pinned);
    if (program != nullptr) {
        add_site_details(heap, explainer.live_blocks(), trace, origins, *program);
    }
    return heap;
}

} // namespace allocsim
