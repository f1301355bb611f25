#include "sim/hardware/heaps/pattern.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace allocsim {
namespace {

/// A pattern is the block's number in this base. Each digit is added to the sum of those before it.
constexpr std::uint32_t kPatternBase = 255;
constexpr std::size_t kWord = 4;
/// A whole number of words, so each tile starts at the same byte of the pattern.
constexpr std::size_t kTile = 1024;

std::array<std::byte, kTile> tile_of(Address start, std::uint32_t pattern) {
    std::array<std::byte, kWord> word{};
    for (std::size_t index = 0; index < kWord; ++index) {
        word[index] = std::byte{pattern_byte(pattern, start + Bytes{index})};
    }
    std::array<std::byte, kTile> tile{};
    for (std::size_t index = 0; index < kTile; index += kWord) {
        std::memcpy(&tile[index], word.data(), kWord);
    }
    return tile;
}

std::optional<BlockId> block_with_word(std::span<const std::byte> word) {
    std::uint32_t number = 0;
    std::uint32_t weight = 1;
    std::uint32_t sum = 0;
    for (const std::byte byte : word) {
        if (byte == std::byte{}) {
            return std::nullopt;
        }
        const std::uint32_t next = std::to_integer<std::uint32_t>(byte) - 1;
        number += (next + kPatternBase - sum) % kPatternBase * weight;
        weight *= kPatternBase;
        sum = next;
    }
    return BlockId{number};
}

/// Reads the first word that starts at `first_wrong` or later. Two alike show that it is no mixture of patterns.
std::optional<BlockId> culprit_of(std::span<const std::byte> bytes, Address start, std::size_t first_wrong) {
    const std::size_t at = first_wrong + raw(padding_for(start + Bytes{first_wrong}, Bytes{kWord}));
    if (at + 2 * kWord > bytes.size() || std::memcmp(&bytes[at], &bytes[at + kWord], kWord) != 0) {
        return std::nullopt;
    }
    return block_with_word(bytes.subspan(at, kWord));
}

} // namespace

std::uint32_t pattern_of(BlockId block) {
    std::uint32_t pattern = 0;
    std::uint32_t sum = 0;
    for (std::uint32_t rest = raw(block), shift = 0; shift < 32; rest /= kPatternBase, shift += 8) {
        sum = (sum + rest % kPatternBase) % kPatternBase;
        pattern |= (sum + 1) << shift;
    }
    return pattern;
}

void write_pattern(std::span<std::byte> bytes, Address start, std::uint32_t pattern) {
    const std::array<std::byte, kTile> tile = tile_of(start, pattern);
    for (std::size_t at = 0; at < bytes.size(); at += kTile) {
        std::memcpy(&bytes[at], tile.data(), std::min(kTile, bytes.size() - at));
    }
}

Damage find_damage(std::span<const std::byte> bytes, Address start, std::uint32_t pattern) {
    const std::array<std::byte, kTile> tile = tile_of(start, pattern);
    Damage damage;
    for (std::size_t at = 0; at < bytes.size(); at += kTile) {
        const std::size_t size = std::min(kTile, bytes.size() - at);
        if (std::memcmp(&bytes[at], tile.data(), size) == 0) {
            continue;
        }
        for (std::size_t index = 0; index < size; ++index) {
            if (bytes[at + index] != tile[index]) {
                damage.other = damage.bytes == 0_B ? culprit_of(bytes, start, at + index) : damage.other;
                damage.bytes += 1_B;
            }
        }
    }
    if (damage.other && pattern_of(*damage.other) == pattern) {
        damage.other.reset();
    }
    return damage;
}

} // namespace allocsim
