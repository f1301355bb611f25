#include "sim/analysis/granted_bytes.hpp"

namespace allocsim {

void GrantedBytes::add_beyond(Range range) {
    if (range.empty()) {
        return;
    }
    // From the highest island that starts at or below the end, downwards, while they touch.
    for (;;) {
        const auto island = islands_.locate(saturate(Uint128{raw(range.end)} + 1)).before();
        if (!island || island.value() < range.start) {
            break;
        }
        const Range known{Offset{island.key()}, island.value()};
        if (known.start <= range.start && known.end >= range.end) {
            return;
        }
        range = {std::min(range.start, known.start), std::max(range.end, known.end)};
        total_ -= known.length();
        islands_.erase(island);
    }
    total_ += range.length();
    if (range.start == solid_end_) {
        solid_end_ = range.end;
    } else {
        islands_.insert(raw(range.start), range.end);
    }
}

std::vector<Extent> GrantedBytes::extents() const {
    std::vector<Extent> extents{{SegmentId{0}, {Offset{}, solid_end_}}};
    for (auto island = islands_.first(); island; island = island.next()) {
        extents.push_back({SegmentId{0}, {Offset{island.key()}, island.value()}});
    }
    return extents;
}

} // namespace allocsim
