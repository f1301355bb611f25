#include "strategies/models/caching/message.hpp"

#include <fmt/format.h>

namespace allocsim::caching {
namespace {

/// A unit starts only above its own size, so 1 GiB is `1024.00 MiB`.
std::string torch_size(Bytes size) {
    for (const auto& [unit, name] : {std::pair{1_GiB, "GiB"}, std::pair{1_MiB, "MiB"}, std::pair{1_KiB, "KiB"}}) {
        if (size > unit) {
            return fmt::format("{:.2f} {}", static_cast<double>(raw(size)) / static_cast<double>(raw(unit)), name);
        }
    }
    return fmt::format("{} bytes", raw(size));
}

} // namespace

std::string failure_message(const FailedHeap& heap) {
    const Bytes allocated = saturating_add(heap.in_use, heap.free_in_private_pools);
    const std::string in_pools =
        heap.free_in_private_pools == 0_B
            ? ""
            : fmt::format(", with {} allocated in private pools", torch_size(heap.free_in_private_pools));
    return fmt::format(
        "tried to allocate {}; {} is free; {} is allocated by PyTorch{}; {} is reserved by PyTorch but unallocated",
        torch_size(heap.growth), torch_size(heap.device_free), torch_size(allocated), in_pools,
        torch_size(saturating_sub(heap.reserved, allocated)));
}

} // namespace allocsim::caching
