#pragma once

#include "traces/base/units.hpp"

#include <array>
#include <cstddef>

// All that we declare of CUDA's driver API and of HIP, so that the build needs neither. The two are nearly the same in
// binary. tests/abi holds every line against the vendors' headers.
namespace allocsim::gpu {

enum class StreamHandle : std::uintptr_t {};
enum class EventHandle : std::uintptr_t {};
enum class PoolHandle : std::uintptr_t {};
enum class PageHandle : std::uint64_t {};
enum class ContextHandle : std::uintptr_t {};

inline constexpr int kSuccess = 0;
inline constexpr int kOutOfMemory = 2;
inline constexpr int kNoDevice = 100;
inline constexpr int kNotReady = 600;
inline constexpr int kCudaStubLibrary = 34;

inline constexpr unsigned kNonBlockingStream = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr int kPinnedAllocation = 1;
inline constexpr int kDeviceLocation = 1;
inline constexpr int kReadWrite = 3;
inline constexpr int kMinimumGranularity = 0;

inline constexpr int kPoolIsOpportunistic = 2;
inline constexpr int kPoolReleaseThreshold = 4;
inline constexpr int kPoolReserved = 5;

inline constexpr int kCudaCanMap = 102;
inline constexpr int kCudaHasPools = 115;
inline constexpr int kHipHasPools = 88;

struct Location {
    int type = kDeviceLocation;
    int id = 0;
};

struct Access {
    Location location;
    int flags = kReadWrite;
};

/// CUDA's, and that of HIP 6 and later.
struct PageProperties {
    int type = kPinnedAllocation;
    int handle_types = 0;
    Location location;
    void* win32_metadata = nullptr;
    std::array<unsigned char, 8> flags{};
};

/// That of HIP 5.2.
struct OldHipPageProperties {
    unsigned char compression = 0;
    Location location;
    int handle_types = 0;
    int type = kPinnedAllocation;
    unsigned short usage = 0;
    void* win32_metadata = nullptr;
};

struct PoolProperties {
    int type = kPinnedAllocation;
    int handle_types = 0;
    Location location;
    void* win32_attributes = nullptr;
    std::array<unsigned char, 64> reserved{};
};

} // namespace allocsim::gpu

// The lists are macros so that the loader and the checks cannot come to differ.

/// CALL(our name, CUDA's symbol, HIP's symbol, parameters...). Each returns an int.
#define ALLOCSIM_SHARED_GPU_CALLS(CALL)                                                                                \
    CALL(device_count, cuDeviceGetCount, hipGetDeviceCount, int*)                                                      \
    CALL(device_get, cuDeviceGet, hipDeviceGet, int*, int)                                                             \
    CALL(device_name, cuDeviceGetName, hipDeviceGetName, char*, int, int)                                              \
    CALL(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int*, int, int)                                \
    CALL(version, cuDriverGetVersion, hipRuntimeGetVersion, int*)                                                      \
    CALL(memory_info, cuMemGetInfo_v2, hipMemGetInfo, std::size_t*, std::size_t*)                                      \
    CALL(allocate, cuMemAlloc_v2, hipMalloc, Address*, std::size_t)                                                    \
    CALL(free, cuMemFree_v2, hipFree, Address)                                                                         \
    CALL(host_allocate, cuMemHostAlloc, hipHostMalloc, void**, std::size_t, unsigned)                                  \
    CALL(host_free, cuMemFreeHost, hipHostFree, void*)                                                                 \
    CALL(granularity, cuMemGetAllocationGranularity, hipMemGetAllocationGranularity, std::size_t*, const void*, int)   \
    CALL(reserve_addresses, cuMemAddressReserve, hipMemAddressReserve, Address*, std::size_t, std::size_t, Address,    \
         unsigned long long)                                                                                           \
    CALL(free_addresses, cuMemAddressFree, hipMemAddressFree, Address, std::size_t)                                    \
    CALL(page_create, cuMemCreate, hipMemCreate, PageHandle*, std::size_t, const void*, unsigned long long)            \
    CALL(page_release, cuMemRelease, hipMemRelease, PageHandle)                                                        \
    CALL(map, cuMemMap, hipMemMap, Address, std::size_t, std::size_t, PageHandle, unsigned long long)                  \
    CALL(unmap, cuMemUnmap, hipMemUnmap, Address, std::size_t)                                                         \
    CALL(set_access, cuMemSetAccess, hipMemSetAccess, Address, std::size_t, const Access*, std::size_t)                \
    CALL(stream_create, cuStreamCreate, hipStreamCreateWithFlags, StreamHandle*, unsigned)                             \
    CALL(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, StreamHandle)                                           \
    CALL(stream_synchronize, cuStreamSynchronize, hipStreamSynchronize, StreamHandle)                                  \
    CALL(stream_wait, cuStreamWaitEvent, hipStreamWaitEvent, StreamHandle, EventHandle, unsigned)                      \
    CALL(event_create, cuEventCreate, hipEventCreateWithFlags, EventHandle*, unsigned)                                 \
    CALL(event_destroy, cuEventDestroy_v2, hipEventDestroy, EventHandle)                                               \
    CALL(event_record, cuEventRecord, hipEventRecord, EventHandle, StreamHandle)                                       \
    CALL(event_synchronize, cuEventSynchronize, hipEventSynchronize, EventHandle)                                      \
    CALL(event_query, cuEventQuery, hipEventQuery, EventHandle)                                                        \
    CALL(set_bytes, cuMemsetD8Async, hipMemsetD8Async, Address, unsigned char, std::size_t, StreamHandle)              \
    CALL(set_words, cuMemsetD32Async, hipMemsetD32Async, Address, unsigned, std::size_t, StreamHandle)                 \
    CALL(copy_to_host, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, void*, Address, std::size_t, StreamHandle)            \
    CALL(pool_create, cuMemPoolCreate, hipMemPoolCreate, PoolHandle*, const PoolProperties*)                           \
    CALL(pool_destroy, cuMemPoolDestroy, hipMemPoolDestroy, PoolHandle)                                                \
    CALL(pool_set, cuMemPoolSetAttribute, hipMemPoolSetAttribute, PoolHandle, int, void*)                              \
    CALL(pool_get, cuMemPoolGetAttribute, hipMemPoolGetAttribute, PoolHandle, int, void*)                              \
    CALL(pool_trim, cuMemPoolTrimTo, hipMemPoolTrimTo, PoolHandle, std::size_t)                                        \
    CALL(pool_allocate, cuMemAllocFromPoolAsync, hipMallocFromPoolAsync, Address*, std::size_t, PoolHandle,            \
         StreamHandle)                                                                                                 \
    CALL(pool_free, cuMemFreeAsync, hipFreeAsync, Address, StreamHandle)

/// CALL(our name, symbol, result, parameters...)
#define ALLOCSIM_CUDA_ONLY_CALLS(CALL)                                                                                 \
    CALL(cuda_init, cuInit, int, unsigned)                                                                             \
    CALL(cuda_error_name, cuGetErrorName, int, int, const char**)                                                      \
    CALL(cuda_retain_context, cuDevicePrimaryCtxRetain, int, ContextHandle*, int)                                      \
    CALL(cuda_release_context, cuDevicePrimaryCtxRelease_v2, int, int)                                                 \
    CALL(cuda_set_context, cuCtxSetCurrent, int, ContextHandle)

#define ALLOCSIM_HIP_ONLY_CALLS(CALL)                                                                                  \
    CALL(hip_error_name, hipGetErrorName, const char*, int)                                                            \
    CALL(hip_set_device, hipSetDevice, int, int)
