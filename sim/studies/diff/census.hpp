#pragma once

#include "sim/studies/diff/place.hpp"
#include "sim/studies/shared/report.hpp"

#include <map>
#include <set>

namespace allocsim::diff {

/// Requested memory.
struct Holding {
    Bytes bytes;
    std::uint64_t blocks = 0;

    Holding& operator+=(const Holding& other) {
        return *this = {saturating_add(bytes, other.bytes), blocks + other.blocks};
    }
    bool operator==(const Holding&) const = default;
};

/// One allocation site of one recording.
struct Site {
    /// As explanations have it.
    std::string name{};
    /// Empty if it has none, or if the tag is the place.
    std::string tag{};
    Place place{};
    /// Over the whole trace. With `vias`, it is how a line is known again after it has moved.
    Holding ever{};
    /// Of its allocs, without folders and lines.
    std::set<std::string> vias{};
    Holding at_peak{};
    /// At the peak, by `Origin::via`.
    std::map<std::string, Holding> parts{};
};

/// How to find the peak of a footprint, instead of the trace's own.
struct Conditions {
    StrategyChoice strategy;
    /// The whole device.
    std::optional<Bytes> capacity;
};

/// A recording at its peak.
struct Peak {
    std::size_t event = 0;
    /// A request that failed at the peak counts.
    Holding held{};
    Bytes baseline{};
    /// As in the header.
    std::optional<bool> inclusive_upper{};
    /// Under a strategy.
    std::optional<Metrics> metrics{};
    /// Under a strategy: what strands most of its memory.
    std::vector<Pin> pins{};
};

struct Census {
    Peak peak;
    /// Every site that ever allocates.
    std::vector<Site> sites;
};

/// Throws InputError if the strategy cannot start.
Census take_census(const PreparedTrace& prepared, const std::optional<Conditions>& conditions);

/// What a via is known by in another recording.
std::string via_key(std::string_view via);

} // namespace allocsim::diff
