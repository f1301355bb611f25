#pragma once

// HIP's header, and what later versions add to it, as AMD's reference gives it.

#define __HIP_PLATFORM_AMD__ // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <array>

// NOLINTBEGIN(readability-identifier-naming)
#if HIP_VERSION < 50500000
struct hipMemAllocNodeParams {
    hipMemPoolProps poolProps;
    const hipMemAccessDesc* accessDescs;
    size_t accessDescCount;
    size_t bytesize;
    void* dptr;
};

extern "C" hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* made, hipGraph_t graph, const hipGraphNode_t* earlier,
                                              size_t count, hipMemAllocNodeParams* node);
#endif

/// `alloc` is one member of a longer union.
struct hipGraphNodeParams {
    int type;
    std::array<int, 3> reserved0;
    hipMemAllocNodeParams alloc;
};
struct hipGraphEdgeData;

extern "C" {
hipError_t hipGraphAddNode(hipGraphNode_t* made, hipGraph_t graph, const hipGraphNode_t* earlier, size_t count,
                           hipGraphNodeParams* node);
hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph, const hipGraphNode_t* earlier,
                                        const hipGraphEdgeData* edges, size_t count, hipStreamCaptureMode mode);
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags);
hipError_t hipMemGetMemPool(hipMemPool_t* result, hipMemLocation* location, hipMemAllocationType type);
hipError_t hipMemGetDefaultMemPool(hipMemPool_t* result, hipMemLocation* location, hipMemAllocationType type);
}
// NOLINTEND(readability-identifier-naming)

namespace stand_in::hip {

inline constexpr int kMemAllocNodeType = 10;

/// The start of `hipMemAllocationProp` from HIP 6 on, which puts the type first.
struct ReorderedProperties {
    hipMemAllocationType type;
    hipMemAllocationHandleType handle_type;
    hipMemLocation location;
    void* win32_metadata;
};

} // namespace stand_in::hip
