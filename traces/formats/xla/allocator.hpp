#pragma once

#include "traces/base/units.hpp"

#include <string>
#include <string_view>

// What profiles and logs both say of a BFC allocator.

namespace allocsim::xla {

/// No real address or size comes near it, and sums of a few stay within 64 bits.
inline constexpr Bytes kLargestFigure{std::uint64_t{1} << 61U};

enum class Framework : std::uint8_t { Unknown, Jax, TensorFlow };

/// The end of a two-ended pool that ordinary memory is taken from.
enum class PoolEnd : std::uint8_t { None, Lower, Upper };

struct AllocatorSettings {
    bool grows = true;
    /// It was seen to give idle regions back.
    bool has_collected = false;
    PoolEnd end = PoolEnd::None;
};

/// The N of `GPU_N_bfc`.
std::optional<std::uint64_t> gpu_number(std::string_view allocator);

bool is_host_allocator(std::string_view allocator);

/// Unknown if both have an allocator of that name.
Framework framework_of(std::string_view allocator);

/// `cuda:1` for `GPU_1_bfc` if the GPUs' kind is `cuda`; `gpu_host_bfc:cpu`.
std::string device_name(std::string_view allocator, std::string_view gpu_kind);

/// Whether `wanted` is the allocator's own name, in any letter case.
bool is_named(std::string_view allocator, std::string_view wanted);

/// The strategy that models it. Its limit is the trace's capacity.
std::string strategy_spec(std::string_view allocator, Framework framework, const AllocatorSettings& settings);

} // namespace allocsim::xla
