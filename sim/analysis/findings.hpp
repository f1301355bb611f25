#pragma once

#include "sim/analysis/owners.hpp"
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

/// A failure has the first that applies.
enum class OomCause : std::uint8_t {
    Refused,
    Capture,
    Capacity,
    Rounding,
    Pending,
    OtherPool,
    OtherQueue,
    Fragmentation
};

inline constexpr auto kOomCauseNames = std::to_array<std::string_view>(
    {"refused", "capture", "capacity", "rounding", "pending", "other-pool", "other-queue", "fragmentation"});

struct FirstRejected {
    std::size_t event = 0;
    BlockId block{};
    Bytes size;
    Bytes align;
};

/// A request that ran out of memory.
struct Oom {
    std::size_t event = 0;
    BlockId block{};
    Bytes size;
    Breakdown held;
    OomCause cause{};
    /// It is a block of the start state.
    bool is_in_start = false;
    bool failed_in_recording = false;
    /// It failed there, and the program went on without it.
    bool is_survived = false;
    Owner owner{};
    /// What the allocator could have at that moment, and its own limit if that is known and lower.
    Bytes capacity{};
    std::optional<Bytes> ceiling{};
    /// What the device had that the allocator could not get.
    std::optional<Bytes> outside{};
    /// What it asked of the device.
    Bytes growth{};
    Bytes free_in_private_pools{};
    /// For the causes `capture`, `other-pool` and `other-queue`: who has the memory that would have served.
    std::optional<OwnerShare> rival{};

    [[nodiscard]] Bytes limit() const { return ceiling.value_or(capacity); }
    [[nodiscard]] Bytes room() const { return saturating_sub(limit(), held.total); }
    /// By how much it and the live requests exceed the limit.
    [[nodiscard]] Bytes shortfall() const { return saturating_sub(saturating_add(held.requested, size), limit()); }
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
    /// Those of `oom` that the recorded program went on without. They are no need.
    std::uint64_t survived_oom = 0;
    std::optional<Oom> first_oom;
    /// The first that was a need, and the one that the recorded program did not get past.
    std::optional<Oom> first_unmet;
    std::optional<Oom> fatal_oom;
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
    [[nodiscard]] std::uint64_t unmet_requests() const { return failed_requests() - survived_oom; }
    /// The one to tell a user of.
    [[nodiscard]] const std::optional<Oom>& telling_oom() const { return first_unmet ? first_unmet : first_oom; }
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
