#pragma once

#include "sim/hardware/drivers/gpu_api.hpp"
#include "sim/hardware/heaps/driver.hpp"

namespace allocsim::gpu {

// Streams, and what works in their order. The API must outlive them.

std::unique_ptr<Stream> make_gpu_stream(const Api& api);
HostBuffer make_pinned_buffer(const Api& api, Bytes size);
std::unique_ptr<MemoryPool> make_gpu_pool(const Api& api, Location location, const PoolOptions& options);

} // namespace allocsim::gpu
