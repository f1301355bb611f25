#pragma once

#include "sim/studies/fuzz/draft.hpp"

namespace allocsim {

inline constexpr std::size_t kMixWords = 3;
/// Drawing a word takes longer than replaying an event.
inline constexpr std::size_t kEventsInAWord = 2;

/// A valid trace with `kEventsInAWord` events for each of `events`. `mix` sets its character: how many queues, which
/// kinds of event, size and alignment occur, and how often. With `empties_heap`, it then frees all and asks for large
/// blocks.
Draft decode_events(std::span<const std::uint64_t, kMixWords> mix, std::span<const std::uint64_t> events,
                    Bytes capacity, bool empties_heap);

} // namespace allocsim
