#pragma once

// The part of HIP that the recorder needs, declared here so that it builds without ROCm. The tests hold it against
// the real headers and library of HIP 5, and what is newer against the stand-in's declarations.

#include <array>
#include <cstddef>
#include <cstdint>

namespace allocsim::hip_calls {

using Error = int;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Pool = struct OpaquePool*;
using Graph = struct OpaqueGraph*;
using Node = struct OpaqueNode*;
using Handle = struct OpaqueHandle*;
enum class CaptureMode : int {};
enum class CopyKind : int { DeviceToHost = 2 };
enum class AllocationType : int {};
struct EdgeData;

struct Location {
    int type;
    int id;
};

/// Only its beginning, which is like this from `kVersionWithTypeFirst` on.
struct AllocationProperties {
    int allocation_type;
    int handle_types;
    Location location;
};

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

struct PoolProperties {
    int allocation_type;
    int handle_types;
    Location location;
    std::array<std::uint64_t, 9> rest;
};

struct AllocationNode {
    PoolProperties pool;
    const void* accesses;
    std::size_t access_count;
    std::size_t size;
    void* address;
};

/// Only its beginning, and `allocation` only if that is its type.
struct AnyNode {
    int type;
    std::array<int, 3> reserved;
    AllocationNode allocation;
};

inline constexpr Error kNoDevice = 100;
inline constexpr int kAllocationNodeType = 10;
inline constexpr int kVersionWithTypeFirst = 60'000'000;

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
    CALL(hipDeviceGetMemPool, Pool*, int)                                                                              \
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

// The same for those that are newer than HIP 5.2.
#define ALLOCSIM_LATER_HIP_CALLS(CALL)                                                                                 \
    CALL(hipMemGetDefaultMemPool, Pool*, Location*, AllocationType)                                                    \
    CALL(hipMemGetMemPool, Pool*, Location*, AllocationType)                                                           \
    CALL(hipGraphAddMemAllocNode, Node*, Graph, const Node*, std::size_t, AllocationNode*)                             \
    CALL(hipGraphAddNode, Node*, Graph, const Node*, std::size_t, AnyNode*)                                            \
    CALL(hipStreamBeginCaptureToGraph, Stream, Graph, const Node*, const EdgeData*, std::size_t, CaptureMode)          \
    CALL(hipEventRecordWithFlags, Event, Stream, unsigned)

// The same for what the recorder only calls.
#define ALLOCSIM_USED_HIP_CALLS(CALL)                                                                                  \
    CALL(hipGetDevice, int*)                                                                                           \
    CALL(hipRuntimeGetVersion, int*)
