#include "traces/formats/xla/profile/range_set.hpp"

#include <algorithm>

namespace allocsim::xla {

void RangeSet::add(AddressRange range) {
    Address start = range.address;
    Address end = range.end();
    auto entry = ends_.lower_bound(start);
    if (entry != ends_.begin()) {
        const Address below = std::prev(entry)->second;
        entry = below > start || (below == start && !walls_.contains(start)) ? std::prev(entry) : entry;
    }
    while (entry != ends_.end() && (entry->first < end || (entry->first == end && !walls_.contains(end)))) {
        start = std::min(start, entry->first);
        end = std::max(end, entry->second);
        entry = erase(entry);
    }
    insert(start, end);
}

bool RangeSet::remove(AddressRange part) {
    const std::optional<AddressRange> whole = holding(part.address);
    if (!whole || !whole->contains(part)) {
        return false;
    }
    erase(ends_.find(whole->address));
    insert(whole->address, part.address);
    insert(part.end(), whole->end());
    return true;
}

std::optional<AddressRange> RangeSet::holding(Address address) const {
    const auto above = ends_.upper_bound(address);
    if (above == ends_.begin() || std::prev(above)->second <= address) {
        return std::nullopt;
    }
    const auto [start, end] = *std::prev(above);
    return AddressRange{start, end - start};
}

bool RangeSet::overlaps(AddressRange range) const {
    const auto above = ends_.lower_bound(range.end());
    return above != ends_.begin() && std::prev(above)->second > range.address;
}

std::optional<AddressRange> RangeSet::best_fit(Bytes size) const {
    const auto found = by_size_.lower_bound({size, Address{}});
    return found != by_size_.end() ? std::optional{AddressRange{found->second, found->first}} : std::nullopt;
}

void RangeSet::insert(Address start, Address end) {
    if (start < end) {
        ends_.emplace(start, end);
        by_size_.emplace(end - start, start);
        total_ += end - start;
    }
}

RangeSet::Entry RangeSet::erase(Entry entry) {
    by_size_.erase({entry->second - entry->first, entry->first});
    total_ -= entry->second - entry->first;
    return ends_.erase(entry);
}

} // namespace allocsim::xla
