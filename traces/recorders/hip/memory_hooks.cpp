// The HIP recorder is preloaded, and so takes the place of these calls in everything that links to the runtime.

#include "traces/recorders/hip/hooks.hpp"

allocsim::raw_log::Api allocsim::raw_log::recorded_api() { return Api::Hip; }

namespace allocsim::hip_calls {
namespace {

Error log_block(const Call& call, Error result, Origin origin, void* const* address, std::uint64_t size) {
    return call.log_request(result, {.origin = origin, .address = output(result, address), .size = size});
}

Error log_rows(const Call& call, Error result, void* const* address, const std::size_t* pitch, std::size_t width,
               std::uint64_t rows) {
    const std::uint64_t row = result == raw_log::kSuccess && width > 0 ? output(result, pitch) : width;
    return log_block(call, result, Origin::Pitched, address, raw_log::saturating_product(row, rows));
}

Error log_pool_block(const Call& call, Error result, void* const* address, std::size_t size, Pool pool, Stream stream) {
    return call.log_request(result, {.origin = Origin::Pool,
                                     .stream = legacy(stream),
                                     .address = output(result, address),
                                     .size = size,
                                     .object = bits(pool)});
}

Error log_pool(const Call& call, Error result, const Pool* pool, const Location* location) {
    if (result == raw_log::kSuccess) {
        call.log({.kind = Kind::Pool, .device = device_at(*location), .object = bits(*pool)});
    }
    return result;
}

void log_graph_block(const Call& call, const AllocationNode& node) {
    call.log({.kind = Kind::Alloc,
              .origin = Origin::Graph,
              .device = device_at(node.pool.location),
              .address = bits(node.address),
              .size = node.size});
}

/// Unknown in HIP 5, during which the layout changed.
std::uint16_t device_in(const AllocationProperties* properties) {
    int version = 0;
    const bool is_readable = properties != nullptr && original::hipRuntimeGetVersion(&version) == raw_log::kSuccess &&
                             version >= kVersionWithTypeFirst;
    return is_readable ? device_at(properties->location) : raw_log::kUnknownDevice;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Error hipMalloc(void** address, std::size_t size) {
    const Call call;
    return log_block(call, original::hipMalloc(address, size), Origin::Plain, address, size);
}

Error hipExtMallocWithFlags(void** address, std::size_t size, unsigned flags) {
    const Call call;
    return log_block(call, original::hipExtMallocWithFlags(address, size, flags), Origin::Plain, address, size);
}

Error hipMallocManaged(void** address, std::size_t size, unsigned flags) {
    const Call call;
    return log_block(call, original::hipMallocManaged(address, size, flags), Origin::Managed, address, size);
}

Error hipMallocPitch(void** address, std::size_t* pitch, std::size_t width, std::size_t height) {
    const Call call;
    return log_rows(call, original::hipMallocPitch(address, pitch, width, height), address, pitch, width, height);
}

Error hipMemAllocPitch(void** address, std::size_t* pitch, std::size_t width, std::size_t height, unsigned element) {
    const Call call;
    const Error result = original::hipMemAllocPitch(address, pitch, width, height, element);
    return log_rows(call, result, address, pitch, width, height);
}

Error hipMalloc3D(PitchedPointer* block, Extent extent) {
    const Call call;
    const Error result = original::hipMalloc3D(block, extent);
    const std::uint64_t rows = raw_log::saturating_product(extent.height, extent.depth);
    return block == nullptr ? result : log_rows(call, result, &block->address, &block->pitch, extent.width, rows);
}

Error hipMallocAsync(void** address, std::size_t size, Stream stream) {
    const Call call;
    return log_pool_block(call, original::hipMallocAsync(address, size, stream), address, size, nullptr, stream);
}

Error hipMallocFromPoolAsync(void** address, std::size_t size, Pool pool, Stream stream) {
    const Call call;
    const Error result = original::hipMallocFromPoolAsync(address, size, pool, stream);
    return log_pool_block(call, result, address, size, pool, stream);
}

Error hipFree(void* address) {
    return Call().log_before({.kind = Kind::Free, .address = bits(address)},
                             [&] { return original::hipFree(address); });
}

Error hipFreeAsync(void* address, Stream stream) {
    return Call().log_before({.kind = Kind::FreeAsync, .stream = legacy(stream), .address = bits(address)},
                             [&] { return original::hipFreeAsync(address, stream); });
}

Error hipMemCreate(Handle* handle, std::size_t size, const AllocationProperties* properties, unsigned long long flags) {
    const Call call;
    const std::uint16_t device = device_in(properties);
    const Error result = original::hipMemCreate(handle, size, properties, flags);
    return call.log_request(
        result, {.origin = Origin::Virtual, .device = device, .size = size, .object = output(result, handle)});
}

Error hipMemMap(void* address, std::size_t size, std::size_t offset, Handle handle, unsigned long long flags) {
    return Call().log_success(original::hipMemMap(address, size, offset, handle, flags),
                              {.kind = Kind::Map, .address = bits(address), .size = size, .object = bits(handle)});
}

Error hipMemRetainAllocationHandle(Handle* handle, void* address) {
    const Call call;
    const Error result = original::hipMemRetainAllocationHandle(handle, address);
    return call.log_success(result, {.kind = Kind::Retain, .address = bits(address), .object = output(result, handle)});
}

Error hipMemUnmap(void* address, std::size_t size) {
    return Call().log_before({.kind = Kind::Unmap, .address = bits(address), .size = size},
                             [&] { return original::hipMemUnmap(address, size); });
}

Error hipMemRelease(Handle handle) {
    return Call().log_before({.kind = Kind::Release, .object = bits(handle)},
                             [&] { return original::hipMemRelease(handle); });
}

Error hipMemPoolCreate(Pool* pool, const PoolProperties* properties) {
    const Call call;
    const Error result = original::hipMemPoolCreate(pool, properties);
    return properties == nullptr ? result : log_pool(call, result, pool, &properties->location);
}

Error hipDeviceGetDefaultMemPool(Pool* pool, int device) {
    const Location location{raw_log::kDeviceLocation, device};
    const Call call;
    return log_pool(call, original::hipDeviceGetDefaultMemPool(pool, device), pool, &location);
}

Error hipDeviceGetMemPool(Pool* pool, int device) {
    const Location location{raw_log::kDeviceLocation, device};
    const Call call;
    return log_pool(call, original::hipDeviceGetMemPool(pool, device), pool, &location);
}

Error hipMemGetDefaultMemPool(Pool* pool, Location* location, AllocationType type) {
    const Call call;
    return log_pool(call, original::hipMemGetDefaultMemPool(pool, location, type), pool, location);
}

Error hipMemGetMemPool(Pool* pool, Location* location, AllocationType type) {
    const Call call;
    return log_pool(call, original::hipMemGetMemPool(pool, location, type), pool, location);
}

Error hipMemPoolTrimTo(Pool pool, std::size_t kept) {
    return Call().log_success(original::hipMemPoolTrimTo(pool, kept), {.kind = Kind::Trim, .object = bits(pool)});
}

Error hipGraphAddMemAllocNode(Node* made, Graph graph, const Node* earlier, std::size_t count, AllocationNode* node) {
    const Call call;
    const Error result = original::hipGraphAddMemAllocNode(made, graph, earlier, count, node);
    if (result == raw_log::kSuccess) {
        log_graph_block(call, *node);
    }
    return result;
}

Error hipGraphAddNode(Node* made, Graph graph, const Node* earlier, std::size_t count, AnyNode* node) {
    const Call call;
    const Error result = original::hipGraphAddNode(made, graph, earlier, count, node);
    if (result == raw_log::kSuccess && node->type == kAllocationNodeType) {
        log_graph_block(call, node->allocation);
    }
    return result;
}

Error hipDeviceReset() {
    const Call call;
    call.log({.kind = Kind::EndContext});
    return original::hipDeviceReset();
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)

} // namespace allocsim::hip_calls
