#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace allocsim {

struct JsonValue;

/// One of `count` consecutive parts of some work, as equal as can be.
struct Shard {
    /// From 1.
    std::uint64_t index = 1;
    std::uint64_t count = 1;

    /// Reads `K/N`. Throws InputError.
    static Shard parse(std::string_view text);

    /// Its items, of `total`, are those from `begin` up to `end`.
    [[nodiscard]] std::uint64_t begin(std::uint64_t total) const;
    [[nodiscard]] std::uint64_t end(std::uint64_t total) const;
    [[nodiscard]] std::string text() const;
    bool operator==(const Shard&) const = default;
};

/// What a shard's file says of itself.
struct ShardStamp {
    Shard shard;
    /// The fingerprint of the whole work, which tells its shards from those of another.
    std::string work;

    /// Throws InputError.
    static ShardStamp read(const JsonValue& object);

    bool operator==(const ShardStamp&) const = default;
};

/// A hash, in hexadecimal.
std::string fingerprint(std::span<const std::string> words);

struct StampedFile {
    std::string name;
    ShardStamp stamp;
};

/// The files' positions, in order of their shards. Throws InputError if a shard is missing, repeated or foreign;
/// `sameness` says what the shards of one work have in common.
std::vector<std::size_t> order_shards(std::span<const StampedFile> files, std::string_view sameness);

} // namespace allocsim
