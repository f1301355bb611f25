#pragma once

// The part of HIP that the recorder needs, declared here so that it builds without ROCm. The tests hold all of it
// against the real headers and library.

#include <cstddef>
#include <cstdint>

namespace allocsim::hip_calls {

using Error = int;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Pool = struct OpaquePool*;
using Graph = struct OpaqueGraph*;
using Handle = struct OpaqueHandle*;
enum class CaptureMode : int {};
enum class CopyKind : int { DeviceToHost = 2 };
/// Its layout differs between versions, so it is never read.
struct AllocationProperties;

struct Extent {
    std::size_t width;
    std::size_t height;
    std::size_t depth;
};

struct PitchedPointer {
    void* address;
    std::size_t pitch;
    std::size_t width;
    std::size_t height;
};

/// Only its beginning.
struct PoolProperties {
    int allocation_type;
    int handle_types;
    int location_type;
    int location_id;
};

inline constexpr Error kNoDevice = 100;
inline constexpr int kLocationDevice = 1;

} // namespace allocsim::hip_calls

// CALL(name, parameter types...), for each call that is intercepted and passed on.
#define ALLOCSIM_FORWARDED_HIP_CALLS(CALL)                                                                             \
    CALL(hipMalloc, void**, std::size_t)                                                                               \
    CALL(hipExtMallocWithFlags, void**, std::size_t, unsigned)                                                         \
    CALL(hipMallocManaged, void**, std::size_t, unsigned)                                                              \
    CALL(hipMallocPitch, void**, std::size_t*, std::size_t, std::size_t)                                               \
    CALL(hipMemAllocPitch, void**, std::size_t*, std::size_t, std::size_t, unsigned)                                   \
    CALL(hipMalloc3D, PitchedPointer*, Extent)                                                                         \
    CALL(hipMallocAsync, void**, std::size_t, Stream)                                                                  \
    CALL(hipMallocFromPoolAsync, void**, std::size_t, Pool, Stream)                                                    \
    CALL(hipFree, void*)                                                                                               \
    CALL(hipFreeAsync, void*, Stream)                                                                                  \
    CALL(hipMemCreate, Handle*, std::size_t, const AllocationProperties*, unsigned long long)                          \
    CALL(hipMemMap, void*, std::size_t, std::size_t, Handle, unsigned long long)                                       \
    CALL(hipMemRetainAllocationHandle, Handle*, void*)                                                                 \
    CALL(hipMemUnmap, void*, std::size_t)                                                                              \
    CALL(hipMemRelease, Handle)                                                                                        \
    CALL(hipMemPoolCreate, Pool*, const PoolProperties*)                                                               \
    CALL(hipDeviceGetDefaultMemPool, Pool*, int)                                                                       \
    CALL(hipMemPoolTrimTo, Pool, std::size_t)                                                                          \
    CALL(hipStreamCreate, Stream*)                                                                                     \
    CALL(hipStreamCreateWithFlags, Stream*, unsigned)                                                                  \
    CALL(hipStreamCreateWithPriority, Stream*, unsigned, int)                                                          \
    CALL(hipExtStreamCreateWithCUMask, Stream*, std::uint32_t, const std::uint32_t*)                                   \
    CALL(hipStreamSynchronize, Stream)                                                                                 \
    CALL(hipStreamSynchronize_spt, Stream)                                                                             \
    CALL(hipStreamQuery, Stream)                                                                                       \
    CALL(hipStreamQuery_spt, Stream)                                                                                   \
    CALL(hipStreamWaitEvent, Stream, Event, unsigned)                                                                  \
    CALL(hipStreamWaitEvent_spt, Stream, Event, unsigned)                                                              \
    CALL(hipStreamBeginCapture, Stream, CaptureMode)                                                                   \
    CALL(hipStreamEndCapture, Stream, Graph*)                                                                          \
    CALL(hipEventRecord, Event, Stream)                                                                                \
    CALL(hipEventSynchronize, Event)                                                                                   \
    CALL(hipEventQuery, Event)                                                                                         \
    CALL(hipEventDestroy, Event)                                                                                       \
    CALL(hipMemcpy, void*, const void*, std::size_t, CopyKind)                                                         \
    CALL(hipMemcpy_spt, void*, const void*, std::size_t, CopyKind)                                                     \
    CALL(hipMemcpyWithStream, void*, const void*, std::size_t, CopyKind, Stream)                                       \
    CALL(hipMemcpyDtoH, void*, void*, std::size_t)                                                                     \
    CALL(hipDeviceSynchronize, void)                                                                                   \
    CALL(hipDeviceReset, void)

// The same for what the recorder only calls.
#define ALLOCSIM_USED_HIP_CALLS(CALL) CALL(hipGetDevice, int*)
