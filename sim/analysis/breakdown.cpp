#include "sim/analysis/breakdown.hpp"

#include <span>

namespace allocsim {
namespace {

/// Sorts extents, and joins those that touch or overlap.
void normalise(std::vector<Extent>& extents) {
    const auto start_of = [](const Extent& extent) { return extent.start_key(); };
    if (!std::ranges::is_sorted(extents, {}, start_of)) {
        std::ranges::sort(extents, {}, start_of);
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

/// Takes normalised extents out of others, which it is given in rising order.
class Subtraction {
public:
    explicit Subtraction(std::span<const Extent> taken) : taken_(taken) {}

    template <class OnLeft>
    void apply(Extent rest, OnLeft on_left) {
        for (; !taken_.empty() && taken_[0].start_key() < rest.end_key(); taken_ = taken_.subspan(1)) {
            const Extent& next = taken_[0];
            if (next.range.empty() || next.end_key() <= rest.start_key()) {
                continue;
            }
            if (next.range.start > rest.range.start) {
                on_left(Extent{rest.segment, {rest.range.start, next.range.start}});
            }
            rest.range.start = next.range.end;
            if (rest.range.empty()) {
                return; // It may reach into the next one too.
            }
        }
        if (!rest.range.empty()) {
            on_left(rest);
        }
    }

private:
    std::span<const Extent> taken_;
};

bool touches_segment(const std::vector<Extent>& sorted, SegmentId segment) {
    return std::ranges::binary_search(sorted, segment, {}, &Extent::segment);
}

} // namespace

Breakdown break_down(HeapPicture picture, std::vector<Extent>* stranded) {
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

    const auto add_free = [&](const Extent& extent) {
        const bool is_pinned = touches_segment(live, extent.segment) || touches_segment(picture.busy, extent.segment);
        (is_pinned ? result.stranded : result.idle) += extent.range.length();
        result.largest_free = std::max(result.largest_free, extent.range.length());
        if (is_pinned && stranded != nullptr) {
            stranded->push_back(extent);
        }
    };
    Subtraction without_live(live);
    Subtraction without_busy(picture.busy);
    Bytes not_live;
    for (const Extent& held : picture.scope) {
        result.total += held.range.length();
        without_live.apply(held, [&](const Extent& extent) {
            not_live += extent.range.length();
            without_busy.apply(extent, add_free);
        });
    }
    result.pending = not_live - result.stranded - result.idle;
    return result;
}

} // namespace allocsim
