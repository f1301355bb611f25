#pragma once

#include "traces/base/parameters.hpp"
#include "traces/model/torch_sizes.hpp"

namespace allocsim::caching {

enum class TieRule : std::uint8_t { Address, Age };

enum class Platform : std::uint8_t { Cuda, Xpu, Ascend };

inline Platform platform_of(const Settings& settings) { return static_cast<Platform>(settings.count("platform")); }

/// Whether the platform's allocator has that key.
bool has_key(Platform platform, std::string_view key);

/// The settings, on a device of some capacity.
struct Options {
    /// Throws InputError for settings that contradict each other.
    Options(const Settings& settings, Bytes capacity);

    TieRule tie;
    bool is_expandable;
    bool private_pools_expand;
    torch::Rounding rounding;
    Bytes large_segment;
    Bytes max_split;
    Bytes max_non_split_rounding;
    /// The addresses that an expandable segment takes; empty if the device's size is not known.
    std::optional<Bytes> reservation;
    /// The memory fraction, in bytes.
    std::optional<Bytes> limit;
    /// Garbage is collected while more than this is reserved.
    std::optional<Bytes> collection_threshold;
};

std::vector<Parameter> parameters();

/// A warning for each option that does nothing. Throws like `Options`.
std::vector<std::string> review(const Settings& settings, Bytes capacity);

/// Takes PyTorch's `key:value` too, and drops its keys that do not affect placement, with a warning.
std::string translate(std::string_view spec, std::vector<std::string>& warnings);

/// The items of a PYTORCH_CUDA_ALLOC_CONF string, which may still have its variable's name and its quotes.
std::string_view conf_items(std::string_view conf);

} // namespace allocsim::caching
