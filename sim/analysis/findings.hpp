#pragma once

#include "sim/analysis/breakdown.hpp"
#include "sim/engine/devices/costs.hpp"

namespace allocsim {

// What the analyses find in a run. Events are numbered as in the file.

enum class ViolationKind : std::uint8_t { Overlap, Hazard, Misaligned, TooShort, OutOfBounds };
inline constexpr std::array<std::string_view, 5> kViolationNames{"overlap", "hazard", "misaligned", "too-short",
                                                                 "out-of-bounds"};

struct Violation {
    ViolationKind kind{};
    std::size_t event = 0;
    BlockId block{};
    /// The live block that it overlaps, or the freed one whose bytes were not safe.
    std::optional<BlockId> other{};

    bool operator==(const Violation&) const = default;
};

struct Verdict {
    static constexpr std::size_t kMostListed = 100;

    std::vector<Violation> listed;
    std::uint64_t count = 0;
};

enum class OomCause : std::uint8_t { Limit, Capacity, Rounding, Pending, Fragmentation };
inline constexpr std::array<std::string_view, 5> kOomCauseNames{"limit", "capacity", "rounding", "pending",
                                                                "fragmentation"};

struct FirstRejected {
    std::size_t event = 0;
    BlockId block{};
    Bytes size;
    Bytes align;
};

struct FirstOom {
    std::size_t event = 0;
    BlockId block{};
    Bytes size;
    Breakdown held;
    OomCause cause{};
    /// It is a block of the start state.
    bool is_in_start = false;
    bool failed_in_recording = false;

    /// By how much it and the live requests exceed the capacity.
    [[nodiscard]] Bytes shortfall(Bytes capacity) const {
        return saturating_sub(saturating_add(held.requested, size), capacity);
    }
};

/// 0 where the divisor is 0.
inline double ratio(Bytes part, Bytes whole) {
    return whole == 0_B ? 0.0 : static_cast<double>(raw(part)) / static_cast<double>(raw(whole));
}

struct Metrics {
    Bytes peak_requested;
    Bytes peak_allocated;
    Bytes peak_reserved;
    Bytes peak_footprint;
    std::size_t peak_event = 0;
    /// The start state is the peak, which so comes before event 0.
    bool peaks_in_start = false;
    Breakdown at_peak;

    std::uint64_t oom = 0;
    std::uint64_t rejected = 0;
    /// The rejected requests for zero bytes, which are no finding.
    std::uint64_t rejected_empty = 0;
    std::optional<FirstOom> first_oom;
    /// Of more than zero bytes.
    std::optional<FirstRejected> first_rejected;

    std::array<std::uint64_t, kCallKindNames.size()> call_counts{};
    Nanos driver_time;
    std::uint64_t stalls = 0;
    Nanos stall_time;
    std::uint64_t queue_waits = 0;
    std::uint64_t digest = 0;

    [[nodiscard]] std::uint64_t calls(CallKind kind) const { return call_counts.at(raw(kind)); }
    [[nodiscard]] std::uint64_t failed_requests() const { return oom + rejected - rejected_empty; }
    [[nodiscard]] double efficiency() const { return ratio(peak_requested, peak_footprint); }

    [[nodiscard]] double internal_fragmentation() const {
        return ratio(at_peak.rounding, saturating_add(at_peak.requested, at_peak.rounding));
    }

    [[nodiscard]] double external_fragmentation() const {
        const Bytes free = at_peak.stranded + at_peak.idle;
        return free == 0_B ? 0.0 : 1.0 - ratio(at_peak.largest_free, free);
    }
};

} // namespace allocsim
