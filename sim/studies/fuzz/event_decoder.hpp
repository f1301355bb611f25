#pragma once

#include "sim/studies/fuzz/draft.hpp"

namespace allocsim {

inline constexpr std::size_t kMixWords = 3;
/// Drawing a word takes longer than replaying an event.
inline constexpr std::size_t kEventsInAWord = 2;

/// A valid trace with `kEventsInAWord` events for each of `events`. `mix` sets its character: how many queues, which
/// kinds of event, size and alignment occur, and how often.
Draft decode_events(std::span<const std::uint64_t, kMixWords> mix, std::span<const std::uint64_t> events,
                    Bytes capacity);

/// The course of a long-lived heap.
struct Life {
    /// In each wave, it fills up to so many blocks, churns, and mostly drains.
    std::uint64_t blocks = 0;
    std::uint64_t waves = 1;
    /// The events of churning, in all waves together.
    std::uint64_t churn = 0;
    /// One queue, no busy block, no alignment, and sizes in whole granules: what any allocator serves.
    bool is_plain = false;
    /// It starts with twice as many blocks, and frees every other one, so that as many holes lie between them.
    bool has_holes = false;
    Bytes granule{1};
    /// Requests are up to this large.
    Bytes scale{1};

    [[nodiscard]] std::uint64_t most_blocks() const { return has_holes ? 2 * blocks : blocks; }
};

/// A valid trace of that life. Within it, `mix` sets the character, and `seed` makes each choice.
Draft decode_life(std::span<const std::uint64_t, kMixWords> mix, std::uint64_t seed, const Life& life, Bytes capacity);

} // namespace allocsim
