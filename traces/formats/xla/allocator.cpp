#include "traces/formats/xla/allocator.hpp"

#include "traces/base/text.hpp"

#include <fmt/format.h>

namespace allocsim::xla {
namespace {

/// TensorFlow's allocator for tensors on the CPU. Other host allocators only stage copies.
constexpr std::string_view kCpuAllocator = "bfc_cpu_allocator_for_gpu";

} // namespace

std::optional<std::uint64_t> gpu_number(std::string_view allocator) {
    constexpr std::string_view kStart = "GPU_";
    constexpr std::string_view kEnd = "_bfc";
    if (!allocator.starts_with(kStart) || !allocator.substr(kStart.size()).ends_with(kEnd)) {
        return std::nullopt;
    }
    return parse_digits(allocator.substr(kStart.size(), allocator.size() - kStart.size() - kEnd.size()));
}

bool is_host_allocator(std::string_view allocator) {
    const std::string name = to_lower(allocator);
    return name.find("host") != std::string::npos || name.find("cpu") != std::string::npos;
}

Framework framework_of(std::string_view allocator) {
    if (allocator == kCpuAllocator || allocator == "gpu_host_bfc" || allocator == "mklcpu") {
        return Framework::TensorFlow;
    }
    return allocator == "xla_gpu_host_bfc" ? Framework::Jax : Framework::Unknown;
}

std::string device_name(std::string_view allocator, std::string_view gpu_kind) {
    if (const std::optional<std::uint64_t> number = gpu_number(allocator)) {
        return fmt::format("{}:{}", gpu_kind, *number);
    }
    if (allocator == kCpuAllocator) {
        return "cpu";
    }
    return printable(folded(allocator)) + (is_host_allocator(allocator) ? ":cpu" : "");
}

bool is_named(std::string_view allocator, std::string_view wanted) {
    return !wanted.empty() && to_lower(allocator) == folded(wanted);
}

std::string strategy_spec(std::string_view allocator, Framework framework, const AllocatorSettings& settings) {
    const bool is_gpu = gpu_number(allocator).has_value();
    const bool is_tensorflow = framework == Framework::TensorFlow;
    std::string spec = fmt::format("bfc:allow-growth={}", settings.grows);
    if (settings.has_collected || (is_gpu && is_tensorflow)) {
        spec += ",garbage-collection=true";
    }
    if (settings.end != PoolEnd::None) {
        spec += settings.end == PoolEnd::Lower ? ",spatial-partitioning=lower" : ",spatial-partitioning=upper";
    }
    // The frameworks' variables set no other allocator.
    if (is_gpu || allocator == kCpuAllocator) {
        spec += is_tensorflow ? ",framework=tensorflow" : ",framework=jax";
    }
    return spec;
}

} // namespace allocsim::xla
