#include "tests/stand_ins/cuda/entry.hpp"

#include <algorithm>
#include <span>

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

template <class Bytes>
bool is_zero(const Bytes& bytes) {
    return std::ranges::all_of(bytes, [](unsigned char byte) { return byte == 0; });
}

int device_at(const Gpu& gpu, const CUmemLocation& location) {
    require(location.type == CU_MEM_LOCATION_TYPE_DEVICE && gpu.has_device(location.id),
            "the location is not a device");
    return location.id;
}

int device_of(const Gpu& gpu, const CUmemAllocationProp* properties) {
    require(properties != nullptr && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED, "the type is not pinned");
    const auto& flags = properties->allocFlags;
    require(properties->requestedHandleTypes == CU_MEM_HANDLE_TYPE_NONE && properties->win32HandleMetaData == nullptr &&
                flags.compressionType == 0 && flags.gpuDirectRDMACapable == 0 && flags.usage == 0 &&
                is_zero(flags.reserved),
            "a field of the properties that should be 0 is not");
    return device_at(gpu, properties->location);
}

int device_of(const Gpu& gpu, const CUmemPoolProps* properties) {
    require(properties != nullptr && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED, "the type is not pinned");
    require(properties->handleTypes == CU_MEM_HANDLE_TYPE_NONE && properties->win32SecurityAttributes == nullptr &&
                properties->maxSize == 0 && properties->usage == 0 && is_zero(properties->reserved),
            "a field of the properties that should be 0 is not");
    return device_at(gpu, properties->location);
}

Status allocate_from(Pool& pool, Stream& stream, Size size, CUdeviceptr* result) {
    return size == 0 ? kInvalidValue
                     : give_made(result, [&](Handle* made) { return pool.allocate(size, stream, made); });
}

} // namespace

extern "C" {

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
    return enter(ENTRY(cuMemGetInfo_v2, free, total), Needs::Context,
                 [&](Gpu& gpu) { return gpu.give_memory_info(current_device(), free, total); });
}

CUresult cuMemAlloc_v2(CUdeviceptr* result, size_t size) {
    return enter(ENTRY(cuMemAlloc_v2, result, size), Needs::Context, [&](Gpu& gpu) {
        return size == 0
                   ? kInvalidValue
                   : give_made(result, [&](Handle* made) { return gpu.memory.allocate(current_device(), size, made); });
    });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* result, size_t* pitch, size_t width, size_t height, unsigned element) {
    return enter(ENTRY(cuMemAllocPitch_v2, result, pitch, width, height, element), Needs::Context, [&](Gpu& gpu) {
        if (width == 0 || height == 0 || (element != 4 && element != 8 && element != 16)) {
            return kInvalidValue;
        }
        return give_made(
            result, [&](Handle* made) { return gpu.allocate_pitched(current_device(), width, height, made, pitch); });
    });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    return enter(ENTRY(cuMemFree_v2, address), Needs::Context, [&](Gpu& gpu) { return gpu.free(address); });
}

CUresult cuMemHostAlloc(void** result, size_t size, unsigned flags) {
    return enter(ENTRY(cuMemHostAlloc, result, size, flags), Needs::Context, [&](Gpu& gpu) {
        require(flags < 8, "unknown flags");
        return size == 0 ? kInvalidValue : gpu.memory.allocate_pinned(size, result);
    });
}

CUresult cuMemFreeHost(void* pointer) {
    return enter(ENTRY(cuMemFreeHost, pointer), Needs::Context,
                 [&](Gpu& gpu) { return gpu.memory.free_pinned(pointer); });
}

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags option) {
    return enter(ENTRY(cuMemGetAllocationGranularity, granularity, properties, option), Needs::VirtualMemory,
                 [&](Gpu& gpu) {
                     device_of(gpu, properties);
                     require(option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, "unknown option");
                     return give(granularity, kGranule);
                 });
}

CUresult cuMemAddressReserve(CUdeviceptr* result, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    return enter(ENTRY(cuMemAddressReserve, result, size, alignment, hint, flags), Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return give_made(result, [&](Handle* made) { return gpu.memory.reserve(size, alignment, hint, made); });
    });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
    return enter(ENTRY(cuMemAddressFree, address, size), Needs::VirtualMemory,
                 [&](Gpu& gpu) { return gpu.memory.free_reservation(address, size); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* result, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
    return enter(ENTRY(cuMemCreate, result, size, properties, flags), Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return give_made(result,
                         [&](Handle* made) { return gpu.memory.create(device_of(gpu, properties), size, made); });
    });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    return enter(ENTRY(cuMemRelease, handle), Needs::VirtualMemory,
                 [&](Gpu& gpu) { return gpu.memory.release(handle); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    return enter(ENTRY(cuMemMap, address, size, offset, handle, flags), Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return gpu.memory.map(address, size, offset, handle);
    });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
    return enter(ENTRY(cuMemUnmap, address, size), Needs::VirtualMemory,
                 [&](Gpu& gpu) { return gpu.memory.unmap(address, size); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* accesses, size_t count) {
    return enter(ENTRY(cuMemSetAccess, address, size, accesses, count), Needs::VirtualMemory, [&](Gpu& gpu) {
        require(accesses != nullptr && count != 0, "no access is described");
        for (const CUmemAccessDesc& access : std::span(accesses, count)) {
            device_at(gpu, access.location);
            gpu.memory.set_access(address, size, static_cast<Access>(access.flags));
        }
        return kSuccess;
    });
}

CUresult cuMemPoolCreate(CUmemoryPool* result, const CUmemPoolProps* properties) {
    return enter(ENTRY(cuMemPoolCreate, result, properties), Needs::Pools, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.create_pool(device_of(gpu, properties), made); });
    });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
    return enter(ENTRY(cuMemPoolDestroy, pool), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.destroy_pool(handle_of(pool)); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
    return enter(ENTRY(cuMemPoolSetAttribute, pool, attribute, value), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).set(static_cast<PoolAttribute>(attribute), value); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
    return enter(ENTRY(cuMemPoolGetAttribute, pool, attribute, value), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).get(static_cast<PoolAttribute>(attribute), value); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep) {
    return enter(ENTRY(cuMemPoolTrimTo, pool, keep), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).trim(keep); });
}

CUresult cuMemAllocAsync(CUdeviceptr* result, size_t size, CUstream stream) {
    return enter(ENTRY(cuMemAllocAsync, result, size, stream), Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.default_pool(current_device()), stream_of(gpu, stream), size, result);
    });
}

CUresult cuMemAllocAsync_ptsz(CUdeviceptr* result, size_t size, CUstream stream) {
    return enter(ENTRY(cuMemAllocAsync_ptsz, result, size, stream), Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.default_pool(current_device()), stream_of(gpu, per_thread(stream)), size, result);
    });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* result, size_t size, CUmemoryPool pool, CUstream stream) {
    return enter(ENTRY(cuMemAllocFromPoolAsync, result, size, pool, stream), Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.pool(handle_of(pool)), stream_of(gpu, stream), size, result);
    });
}

CUresult cuMemAllocFromPoolAsync_ptsz(CUdeviceptr* result, size_t size, CUmemoryPool pool, CUstream stream) {
    return enter(ENTRY(cuMemAllocFromPoolAsync_ptsz, result, size, pool, stream), Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.pool(handle_of(pool)), stream_of(gpu, per_thread(stream)), size, result);
    });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    return enter(ENTRY(cuMemFreeAsync, address, stream), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.free_async(address, stream_of(gpu, stream)); });
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream) {
    return enter(ENTRY(cuMemFreeAsync_ptsz, address, stream), Needs::Pools,
                 [&](Gpu& gpu) { return gpu.free_async(address, stream_of(gpu, per_thread(stream))); });
}

} // extern "C"
