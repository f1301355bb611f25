#pragma once

#include "traces/model/start_state.hpp"

#include <map>
#include <set>

namespace allocsim::xla {

/// Addresses, as the longest ranges that cross no wall.
class RangeSet {
public:
    /// It must not be inside a range.
    void add_wall(Address wall) { walls_.insert(wall); }
    void remove_wall(Address wall) { walls_.erase(wall); }

    /// It may overlap those that are there.
    void add(AddressRange range);
    /// Returns false, and does nothing, unless it lies in one range.
    bool remove(AddressRange part);

    [[nodiscard]] std::optional<AddressRange> holding(Address address) const;
    [[nodiscard]] bool overlaps(AddressRange range) const;
    /// The shortest of at least that size, and among equals the lowest.
    [[nodiscard]] std::optional<AddressRange> best_fit(Bytes size) const;
    [[nodiscard]] Bytes largest() const { return by_size_.empty() ? 0_B : by_size_.rbegin()->first; }
    [[nodiscard]] Bytes total() const { return total_; }
    /// Each one's end, by its start.
    [[nodiscard]] const std::map<Address, Address>& ranges() const { return ends_; }

private:
    using Entry = std::map<Address, Address>::iterator;

    void insert(Address start, Address end);
    Entry erase(Entry entry);

    std::map<Address, Address> ends_;
    std::set<std::pair<Bytes, Address>> by_size_;
    std::set<Address> walls_;
    Bytes total_;
};

} // namespace allocsim::xla
