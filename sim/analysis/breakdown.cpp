#include "sim/analysis/breakdown.hpp"

namespace allocsim {
namespace {

/// Sorts extents, and joins those that touch or overlap.
void normalise(std::vector<Extent>& extents) {
    if (!std::ranges::is_sorted(extents, {}, &Extent::start_key)) {
        std::ranges::sort(extents, {}, &Extent::start_key);
    }
    std::size_t kept = 0;
    for (const Extent extent : extents) {
        if (kept > 0 && extent.start_key() <= extents[kept - 1].end_key()) {
            extents[kept - 1].range.end = std::max(extents[kept - 1].range.end, extent.range.end);
        } else {
            extents[kept++] = extent;
        }
    }
    extents.resize(kept);
}

/// The bytes of `from` that are not in `taken`. Both are normalised.
std::vector<Extent> subtract(const std::vector<Extent>& from, const std::vector<Extent>& taken) {
    std::vector<Extent> left;
    auto next = taken.begin();
    for (Extent rest : from) {
        for (; next != taken.end() && next->start_key() < rest.end_key(); ++next) {
            if (next->range.empty() || next->end_key() <= rest.start_key()) {
                continue;
            }
            if (next->range.start > rest.range.start) {
                left.push_back({rest.segment, {rest.range.start, next->range.start}});
            }
            rest.range.start = next->range.end;
            if (rest.range.empty()) {
                break; // It may reach into the next one too.
            }
        }
        if (!rest.range.empty()) {
            left.push_back(rest);
        }
    }
    return left;
}

Bytes total_of(const std::vector<Extent>& extents) {
    Bytes total;
    for (const Extent& extent : extents) {
        total += extent.range.length();
    }
    return total;
}

bool touches_segment(const std::vector<Extent>& sorted, SegmentId segment) {
    return std::ranges::binary_search(sorted, segment, {}, &Extent::segment);
}

Breakdown break_down_into(HeapPicture picture, std::vector<Extent>& stranded) {
    Breakdown result;
    std::vector<Extent> live;
    live.reserve(picture.live.size());
    for (const GrantedBlock& block : picture.live) {
        live.push_back(block.extent);
        result.requested = saturating_add(result.requested, block.requested);
        result.rounding = saturating_add(result.rounding, saturating_sub(block.extent.range.length(), block.requested));
    }
    normalise(picture.scope);
    normalise(live);
    normalise(picture.busy);

    const std::vector<Extent> not_live = subtract(picture.scope, live);
    const std::vector<Extent> free = subtract(not_live, picture.busy);
    result.total = total_of(picture.scope);
    result.pending = total_of(not_live) - total_of(free);
    for (const Extent& extent : free) {
        const bool is_pinned = touches_segment(live, extent.segment) || touches_segment(picture.busy, extent.segment);
        (is_pinned ? result.stranded : result.idle) += extent.range.length();
        result.largest_free = std::max(result.largest_free, extent.range.length());
        if (is_pinned) {
            stranded.push_back(extent);
        }
    }
    return result;
}

} // namespace

Breakdown break_down(HeapPicture picture) {
    std::vector<Extent> stranded;
    return break_down_into(std::move(picture), stranded);
}

std::vector<Extent> stranded_ranges(HeapPicture picture) {
    std::vector<Extent> stranded;
    break_down_into(std::move(picture), stranded);
    return stranded;
}

} // namespace allocsim
