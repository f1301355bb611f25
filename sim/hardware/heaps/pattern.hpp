#pragma once

#include "traces/base/units.hpp"

#include <cstddef>
#include <span>

namespace allocsim {

/// Each block has its own. No byte is 0, as fresh memory is, and consecutive blocks differ in every byte.
std::uint32_t pattern_of(BlockId block);

constexpr std::uint8_t pattern_byte(std::uint32_t pattern, Address address) {
    return static_cast<std::uint8_t>(pattern >> (raw(address) % 4 * 8));
}

/// Writes the pattern into bytes that stand for those at `start`.
void write_pattern(std::span<std::byte> bytes, Address start, std::uint32_t pattern);

struct Damage {
    Bytes bytes;
    /// The block whose pattern the first wrong word is, if it is one.
    std::optional<BlockId> other{};
};

/// How bytes that were read from `start` differ from the pattern.
Damage find_damage(std::span<const std::byte> bytes, Address start, std::uint32_t pattern);

} // namespace allocsim
