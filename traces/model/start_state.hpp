#pragma once

#include "traces/base/units.hpp"

#include <span>
#include <string>
#include <vector>

namespace allocsim {

struct Trace;

struct AddressRange {
    Address address{};
    Bytes size;

    [[nodiscard]] Address end() const { return address + size; }
    [[nodiscard]] bool contains(const AddressRange& part) const {
        return part.address >= address && part.size <= size && part.address - address <= size - part.size;
    }
    bool operator==(const AddressRange&) const = default;
};

/// A segment that the allocator held when the recording began.
struct StartSegment {
    AddressRange range;
    /// The queue's number in the file.
    std::uint64_t queue = 0;
    /// A JSON value, as on an alloc; empty for the default pool.
    std::string pool{};
    /// Whether it serves PyTorch's small requests.
    bool is_small = false;
    /// Lower for a segment that was obtained earlier.
    std::uint64_t order = 0;
    /// For an address reservation: its mapped runs, rising. Empty for an ordinary segment.
    std::vector<AddressRange> mapped{};
    /// The bytes granted to its live blocks, rising.
    std::vector<AddressRange> blocks{};

    /// What it holds of the device.
    [[nodiscard]] std::span<const AddressRange> memory() const {
        return mapped.empty() ? std::span(&range, 1) : std::span(mapped);
    }
    bool operator==(const StartSegment&) const = default;
};

/// The heap when the recording began. The trace's first events are the allocs of its blocks, in this order.
struct StartState {
    std::vector<StartSegment> segments;

    [[nodiscard]] std::size_t block_count() const;
    [[nodiscard]] Bytes reserved() const;
    bool operator==(const StartState&) const = default;
};

/// Throws InputError unless every run and block lies in its place, apart from the others.
void check_start_state(const StartState& start);

enum class AddressOrder : std::uint8_t { Falling, Rising };

/// Puts the start state's segments, and so its allocs, in the order in which such a driver hands segments out.
void order_start_state(Trace& trace, AddressOrder order);

} // namespace allocsim
