#include "sim/analysis/owners.hpp"

#include <map>

namespace allocsim {

void sort_by_free(std::vector<OwnerShare>& shares, const Trace& trace) {
    std::ranges::sort(shares, {}, [&](const OwnerShare& share) {
        const Owner owner = share.owner.value_or(Owner{});
        return std::tuple{~raw(share.free()), share.owner.has_value(),
                          share.owner ? trace.queue_labels[raw(owner.queue)] : 0,
                          std::string_view(trace.text(owner.pool))};
    });
}

void SegmentOwners::note(const Segment& segment, Owner owner) {
    segments_.resize(std::max<std::size_t>(segments_.size(), std::size_t{raw(segment.id)} + 1));
    segments_[raw(segment.id)] = {owner, segment.is_mappable};
}

std::vector<OwnerShare> SegmentOwners::share_out(const HeapPicture& picture, Bytes page) const {
    std::map<Owner, HeapPicture> parts;
    for (const Extent& extent : picture.scope) {
        parts[of(extent.segment).owner].scope.push_back(extent);
    }
    for (const GrantedBlock& block : picture.live) {
        parts[of(block.extent.segment).owner].live.push_back(block);
    }
    for (const Extent& extent : picture.busy) {
        parts[of(extent.segment).owner].busy.push_back(extent);
    }
    std::vector<OwnerShare> shares;
    for (auto& [owner, part] : parts) {
        std::vector<Extent> stranded;
        OwnerShare& share = shares.emplace_back(OwnerShare{owner, break_down(std::move(part), &stranded)});
        share.flushable = share.held.idle;
        for (const Extent& hole : stranded) {
            share.flushable += of(hole.segment).is_mappable ? round_down(aligned_room(hole.range, page), page) : 0_B;
        }
    }
    return shares;
}

} // namespace allocsim
