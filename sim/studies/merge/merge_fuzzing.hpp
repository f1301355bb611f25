#pragma once

#include "sim/studies/fuzz/exercise.hpp"
#include "sim/studies/shared/shard.hpp"
#include "traces/io/json/json_file.hpp"

#include <deque>
#include <optional>
#include <vector>

namespace allocsim {

/// The `schema` of the newest shard that can be read.
inline constexpr std::uint64_t kFuzzShardSchema = 1;

/// A failure, as a shard stored it.
struct StoredFailure {
    Shard shard;
    std::uint64_t run = 0;
    std::string kind;
    std::string detail;
    /// For `replay`.
    std::vector<std::string> args;
    /// The whole object, in the shard's file.
    const JsonValue* json = nullptr;
};

/// One strategy's runs, in one shard or in several.
struct StoredCampaign {
    std::string strategy;
    std::string against;
    std::uint64_t runs = 0;
    std::uint64_t skipped = 0;
    std::uint64_t events = 0;
    /// The first release did not store it.
    std::optional<Exercise> exercise{};
    bool is_guided = false;
    std::optional<StoredFailure> failure{};
};

/// It points into the files.
struct StoredFuzzing {
    std::uint64_t seed = 0;
    std::vector<StoredCampaign> campaigns{};
    /// The first failure's smallest trace, as JSON Lines; empty if there is no failure.
    std::string failing_trace{};
};

/// As `merge_sweeps`, for the shards of fuzzing.
StoredFuzzing merge_fuzzing(const std::deque<JsonFile>& files);

} // namespace allocsim
