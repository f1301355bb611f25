#pragma once

#include "strategies/models/registry.hpp"

namespace allocsim::caching {

// What may be recommended to a user of PyTorch, whose release is unknown.

inline bool is_caching(const StrategyChoice& strategy) { return strategy.info().name == "caching"; }

/// The value of PYTORCH_CUDA_ALLOC_CONF for the keys that the spec names, without those that only the model has.
std::string alloc_conf(const StrategyChoice& strategy);

/// The values worth trying for a tunable key, likeliest first. Every release that has the key accepts them.
std::vector<std::string> advisable_values(std::string_view key, Bytes largest_request);

/// PyTorch 2.1 lacks the key, and a release refuses to start with one that it lacks.
bool is_recent_key(std::string_view key);

/// Releases until 2024 can crash under these settings when the device is full.
bool troubles_old_releases(const StrategyChoice& strategy);

/// The key that cannot be advised beside these settings for that reason; empty if there is none.
std::string_view key_that_would_trouble(const StrategyChoice& fixed);

} // namespace allocsim::caching
