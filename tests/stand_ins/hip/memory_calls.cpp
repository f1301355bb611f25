#include "tests/stand_ins/hip/entry.hpp"

#include <algorithm>
#include <cstring>
#include <span>

using namespace stand_in;
using namespace stand_in::hip;

namespace {

int device_at(const Gpu& gpu, const hipMemLocation& location) {
    require(location.type == hipMemLocationTypeDevice && gpu.has_device(location.id), "the location is not a device");
    return location.id;
}

int device_of(const Gpu& gpu, const hipMemAllocationProp* given) {
    require(given != nullptr, "the properties are null");
    ReorderedProperties properties{given->type, given->requestedHandleType, given->location,
                                   given->win32HandleMetaData};
    if (version_of(gpu) >= 60'000'000) {
        std::memcpy(&properties, given, sizeof properties);
    } else {
        require(given->compressionType == 0 && given->usage == 0, "a field of the properties that should be 0 is not");
    }
    require(properties.type == hipMemAllocationTypePinned, "the type is not pinned");
    require(properties.handle_type == hipMemHandleTypeNone && properties.win32_metadata == nullptr,
            "a field of the properties that should be 0 is not");
    return device_at(gpu, properties.location);
}

int device_of(const Gpu& gpu, const hipMemPoolProps* properties) {
    require(properties != nullptr && properties->allocType == hipMemAllocationTypePinned, "the type is not pinned");
    require(properties->handleTypes == hipMemHandleTypeNone && properties->win32SecurityAttributes == nullptr &&
                std::ranges::all_of(properties->reserved, [](unsigned char byte) { return byte == 0; }),
            "a field of the properties that should be 0 is not");
    return device_at(gpu, properties->location);
}

Status give_null(void** result) { return give<void*>(result, nullptr); }

Status allocate_from(Pool& pool, Stream& stream, Size size, void** result) {
    return size == 0 ? give_null(result)
                     : give_made(result, [&](Handle* made) { return pool.allocate(size, stream, made); });
}

} // namespace

extern "C" {

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.give_memory_info(current_device(), free, total); });
}

hipError_t hipMalloc(void** result, size_t size) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return size == 0
                   ? give_null(result)
                   : give_made(result, [&](Handle* made) { return gpu.memory.allocate(current_device(), size, made); });
    });
}

hipError_t hipMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        if (width == 0 || height == 0) {
            give(pitch, Size{0});
            return give_null(result);
        }
        return give_made(
            result, [&](Handle* made) { return gpu.allocate_pitched(current_device(), width, height, made, pitch); });
    });
}

hipError_t hipFree(void* address) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        if (address != nullptr) {
            gpu.synchronise_device(current_device());
        }
        return gpu.free(handle_of(address));
    });
}

hipError_t hipHostMalloc(void** result, size_t size, unsigned /*flags*/) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return size == 0 ? give_null(result) : gpu.memory.allocate_pinned(size, result); });
}

hipError_t hipHostFree(void* pointer) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return pointer == nullptr ? kSuccess : gpu.memory.free_pinned(pointer); });
}

hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags option) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        device_of(gpu, properties);
        require(option <= hipMemAllocationGranularityRecommended, "unknown option");
        // As AMD's runtime says. Mappings are still held to whole granules, since a call for each 4 KiB is too slow.
        return give(granularity, std::size_t{4096});
    });
}

hipError_t hipMemAddressReserve(void** result, size_t size, size_t alignment, void* hint, unsigned long long flags) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return give_made(result,
                         [&](Handle* made) { return gpu.memory.reserve(size, alignment, handle_of(hint), made); });
    });
}

hipError_t hipMemAddressFree(void* address, size_t size) {
    return enter(__func__, Needs::VirtualMemory,
                 [&](Gpu& gpu) { return gpu.memory.free_reservation(handle_of(address), size); });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* result, size_t size, const hipMemAllocationProp* properties,
                        unsigned long long flags) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return give_made(result,
                         [&](Handle* made) { return gpu.memory.create(device_of(gpu, properties), size, made); });
    });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) { return gpu.memory.release(handle_of(handle)); });
}

hipError_t hipMemMap(void* address, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long flags) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        gpu.streams.synchronise(stream_of(gpu, nullptr));
        return gpu.memory.map(handle_of(address), size, offset, handle_of(handle));
    });
}

hipError_t hipMemUnmap(void* address, size_t size) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        gpu.streams.synchronise(stream_of(gpu, nullptr));
        return gpu.memory.unmap(handle_of(address), size);
    });
}

hipError_t hipMemSetAccess(void* address, size_t size, const hipMemAccessDesc* accesses, size_t count) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        require(accesses != nullptr && count != 0, "no access is described");
        for (const hipMemAccessDesc& access : std::span(accesses, count)) {
            device_at(gpu, access.location);
            gpu.memory.set_access(handle_of(address), size, static_cast<Access>(access.flags));
        }
        return kSuccess;
    });
}

hipError_t hipMemPoolCreate(hipMemPool_t* result, const hipMemPoolProps* properties) {
    return enter(__func__, Needs::Pools, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.create_pool(device_of(gpu, properties), made); });
    });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
    return enter(__func__, Needs::Pools, [&](Gpu& gpu) { return gpu.destroy_pool(handle_of(pool)); });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
    return enter(__func__, Needs::Pools,
                 [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).set(static_cast<PoolAttribute>(attribute), value); });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
    return enter(__func__, Needs::Pools,
                 [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).get(static_cast<PoolAttribute>(attribute), value); });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t keep) {
    return enter(__func__, Needs::Pools, [&](Gpu& gpu) { return gpu.pool(handle_of(pool)).trim(keep); });
}

hipError_t hipMallocAsync(void** result, size_t size, hipStream_t stream) {
    return enter(__func__, Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.default_pool(current_device()), stream_of(gpu, stream), size, result);
    });
}

hipError_t hipMallocFromPoolAsync(void** result, size_t size, hipMemPool_t pool, hipStream_t stream) {
    return enter(__func__, Needs::Pools, [&](Gpu& gpu) {
        return allocate_from(gpu.pool(handle_of(pool)), stream_of(gpu, stream), size, result);
    });
}

hipError_t hipFreeAsync(void* address, hipStream_t stream) {
    return enter(__func__, Needs::Pools,
                 [&](Gpu& gpu) { return gpu.free_async(handle_of(address), stream_of(gpu, stream)); });
}

} // extern "C"
