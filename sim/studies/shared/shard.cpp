#include "sim/studies/shared/shard.hpp"

#include "sim/studies/shared/notice.hpp"
#include "traces/base/text.hpp"
#include "traces/io/json/json_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace allocsim {
namespace {

constexpr std::size_t kMostMissingNamed = 10;

void refuse_missing(const std::map<std::uint64_t, std::size_t>& present, std::uint64_t count) {
    const std::uint64_t missing = count - present.size();
    std::vector<std::string> named;
    for (std::uint64_t index = 1; named.size() < std::min<std::uint64_t>(missing, kMostMissingNamed); ++index) {
        if (!present.contains(index)) {
            named.push_back(Shard{index, count}.text());
        }
    }
    if (missing == 1) {
        throw Hinted<InputError>(fmt::format("shard {} is missing", named[0]), Hint::RunShard, named[0]);
    }
    if (missing > 1) {
        throw InputError(fmt::format("{} shards are missing: {}{}; run them, and name their files too", missing,
                                     fmt::join(named, ", "), missing > named.size() ? ", ..." : ""));
    }
}

} // namespace

Shard Shard::parse(std::string_view text) {
    const std::size_t slash = text.find('/');
    const std::optional<std::uint64_t> index = parse_digits(trim(text.substr(0, slash)));
    const std::optional<std::uint64_t> count = parse_digits(trim(text.substr(slash + 1)));
    if (slash == std::string_view::npos || !index || !count || *index == 0 || *index > *count) {
        throw InputError(in_quotes(text) + " is not a shard; write K/N with K from 1 to N, such as 2/8");
    }
    return {*index, *count};
}

std::uint64_t Shard::begin(std::uint64_t total) const { return Shard{index - 1, count}.end(total); }

std::uint64_t Shard::end(std::uint64_t total) const { return saturate(Uint128{total} * index / count); }

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

ShardStamp ShardStamp::read(const JsonValue& object) {
    return at_place("shard", [&] {
        const Shard shard{object.at("index").as_unsigned(), object.at("count").as_unsigned()};
        return ShardStamp{Shard::parse(shard.text()), std::string(object.at("work").as_string())};
    });
}

std::string fingerprint(std::span<const std::string> words) {
    // FNV-1a. Stored shards have it, so it must not change.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const std::string& word : words) {
        for (const char c : fmt::format("{}:{}", word.size(), word)) {
            hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
        }
    }
    return fmt::format("{:016x}", hash);
}

std::vector<std::size_t> order_shards(std::span<const StampedFile> files, std::string_view sameness) {
    const StampedFile& first = files.front();
    std::map<std::uint64_t, std::size_t> positions;
    for (std::size_t position = 0; position < files.size(); ++position) {
        const auto& [name, stamp] = files[position];
        if (stamp.work != first.stamp.work) {
            throw InputError(fmt::format("{} and {} are shards of different runs; make all with the same {}",
                                         first.name, name, sameness));
        }
        if (stamp.shard.count != first.stamp.shard.count) {
            throw InputError(fmt::format("{} is shard {}, but {} is shard {}; make all with the same N", first.name,
                                         first.stamp.shard.text(), name, stamp.shard.text()));
        }
        if (const auto [earlier, is_new] = positions.try_emplace(stamp.shard.index, position); !is_new) {
            throw InputError(fmt::format("shard {} is repeated, in {} and in {}; name it once", stamp.shard.text(),
                                         files[earlier->second].name, name));
        }
    }
    refuse_missing(positions, first.stamp.shard.count);
    std::vector<std::size_t> order;
    order.reserve(files.size());
    for (const auto& [index, position] : positions) {
        order.push_back(position);
    }
    return order;
}

} // namespace allocsim
