#pragma once

#include "strategies/structures/range_map.hpp"
#include "traces/model/category.hpp"

#include <array>
#include <limits>
#include <span>
#include <vector>

namespace allocsim {

// A run as pictures need it: what lay where and when, and how much there was of each part.

/// A page's unit of time: 0 is the start state, and n + 1 is just after the file's event n.
enum class Tick : std::uint32_t { Start = 0, Never = std::numeric_limits<std::uint32_t>::max() };

constexpr Tick tick_after(std::size_t event_number) { return static_cast<Tick>(event_number + 1); }

/// Bytes that were in one state at the ticks `[from, to)`.
struct Span {
    Extent extent;
    Tick from{};
    Tick to = Tick::Never;
};

struct BlockSpan : Span {
    BlockId id{};
    /// Positions in the trace. A block that is never freed has the number of events.
    std::uint32_t alloc = 0;
    std::uint32_t free = 0;
};

/// The parts of the footprint at one instant.
struct Sample {
    Tick tick{};
    /// False for an instant inside the event, as when a strategy holds an old arena and a new one.
    bool is_settled = false;
    Bytes footprint;
    Bytes requested;
    Bytes rounding;
    Bytes pending;
    Bytes stranded;
    Bytes idle;
    /// Of the requested bytes.
    CategoryBytes categories{};

    bool operator==(const Sample&) const = default;
};

enum class IncidentKind : std::uint8_t { OutOfMemory, Rejected, Stall };

/// One incident, or in a thinned timeline all of one kind that share a sample's events.
struct Incident {
    Tick tick{};
    std::uint64_t count = 0;
    /// The bytes asked for, or the nanoseconds waited, in all.
    std::uint64_t amount = 0;
};

struct Spans {
    /// In the order of their allocs.
    std::vector<BlockSpan> blocks;
    /// Freed, still busy, and not granted again.
    std::vector<Span> pending;
    /// The footprint. Those of a fixed range may overlap.
    std::vector<Span> held;
};

struct Timeline {
    std::vector<Sample> samples;
    /// How many ticks share the few samples that are kept of them; 1 if none is left out.
    std::size_t stride = 1;
    /// By kind.
    std::array<std::vector<Incident>, 3> incidents;
};

struct RunHistory {
    /// The tick after the last.
    Tick end{};
    Timeline timeline;
    Spans spans;
    /// By segment.
    std::vector<Address> addresses;
};

} // namespace allocsim
