// Calls that only the recorder cares about. They are variants of the others, or check no more than their handles.

#include "tests/stand_ins/cuda/entry.hpp"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

Status accept_stream(Gpu& gpu, CUstream stream) {
    stream_of(gpu, stream);
    return kSuccess;
}

Status give_pool(Gpu& gpu, CUmemoryPool* result, const CUmemLocation* location, CUmemAllocationType type) {
    if (location == nullptr ||
        (location->type == CU_MEM_LOCATION_TYPE_NONE && type != CU_MEM_ALLOCATION_TYPE_MANAGED)) {
        return kInvalidValue;
    }
    return give(result, std::bit_cast<CUmemoryPool>(gpu.default_pool_handle(location->type, location->id)));
}

template <class Node>
Status add_allocation(Gpu& gpu, Node& node) {
    return give_made(
        &node.dptr, [&](Handle* made) { return gpu.memory.allocate(node.poolProps.location.id, node.bytesize, made); });
}

Status add_node(Gpu& gpu, CUgraphNodeParams& node) {
    return node.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC ? add_allocation(gpu, node.alloc) : kSuccess;
}

} // namespace

extern "C" {

CUresult cuMemAllocManaged(CUdeviceptr* result, size_t size, unsigned flags) {
    return enter(ENTRY(cuMemAllocManaged, result, size, flags), Needs::Context, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.memory.allocate(current_device(), size, made); });
    });
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* result, void* address) {
    return enter(ENTRY(cuMemRetainAllocationHandle, result, address), Needs::VirtualMemory, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.memory.retain(handle_of(address), made); });
    });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* result, CUdevice device) {
    return enter(ENTRY(cuDeviceGetDefaultMemPool, result, device), Needs::Pools,
                 [&](Gpu& gpu) { return give(result, std::bit_cast<CUmemoryPool>(gpu.default_pool_handle(device))); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* result, CUdevice device) {
    return enter(ENTRY(cuDeviceGetMemPool, result, device), Needs::Pools,
                 [&](Gpu& gpu) { return give(result, std::bit_cast<CUmemoryPool>(gpu.default_pool_handle(device))); });
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool* result, CUmemLocation* location, CUmemAllocationType type) {
    return enter(ENTRY(cuMemGetDefaultMemPool, result, location, type), Needs::Pools,
                 [&](Gpu& gpu) { return give_pool(gpu, result, location, type); });
}

CUresult cuMemGetMemPool(CUmemoryPool* result, CUmemLocation* location, CUmemAllocationType type) {
    return enter(ENTRY(cuMemGetMemPool, result, location, type), Needs::Pools,
                 [&](Gpu& gpu) { return give_pool(gpu, result, location, type); });
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* earlier, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* node) {
    return enter(ENTRY(cuGraphAddMemAllocNode, made, graph, earlier, count, node), Needs::Context,
                 [&](Gpu& gpu) { return add_allocation(gpu, *node); });
}

CUresult cuGraphAddNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* earlier, size_t count,
                        CUgraphNodeParams* node) {
    return enter(ENTRY(cuGraphAddNode, made, graph, earlier, count, node), Needs::Context,
                 [&](Gpu& gpu) { return add_node(gpu, *node); });
}

CUresult cuGraphAddNode_v2(CUgraphNode* made, CUgraph graph, const CUgraphNode* earlier, const CUgraphEdgeData* edges,
                           size_t count, CUgraphNodeParams* node) {
    return enter(ENTRY(cuGraphAddNode_v2, made, graph, earlier, edges, count, node), Needs::Context,
                 [&](Gpu& gpu) { return add_node(gpu, *node); });
}

CUresult cuStreamCreateWithPriority(CUstream* result, unsigned flags, int priority) {
    return enter(ENTRY(cuStreamCreateWithPriority, result, flags, priority), Needs::Context, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.streams.create(current_device(), flags, made); });
    });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
    return enter(ENTRY(cuEventRecordWithFlags, event, stream, flags), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.record(handle_of(event), stream_of(gpu, stream)); });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    return enter(ENTRY(cuStreamBeginCapture_v2, stream, mode), Needs::Context,
                 [&](Gpu& gpu) { return accept_stream(gpu, stream); });
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode) {
    return enter(ENTRY(cuStreamBeginCapture_v2_ptsz, stream, mode), Needs::Context,
                 [&](Gpu& gpu) { return accept_stream(gpu, stream); });
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* earlier,
                                     const CUgraphEdgeData* edges, size_t count, CUstreamCaptureMode mode) {
    return enter(ENTRY(cuStreamBeginCaptureToGraph, stream, graph, earlier, edges, count, mode), Needs::Context,
                 [&](Gpu& gpu) { return accept_stream(gpu, stream); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return enter(ENTRY(cuStreamEndCapture, stream, graph), Needs::Context,
                 [&](Gpu& gpu) { return accept_stream(gpu, stream); });
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph* graph) {
    return enter(ENTRY(cuStreamEndCapture_ptsz, stream, graph), Needs::Context,
                 [&](Gpu& gpu) { return accept_stream(gpu, stream); });
}

CUresult cuMemcpyDtoH_v2(void* target, CUdeviceptr source, size_t size) {
    return enter(ENTRY(cuMemcpyDtoH_v2, target, source, size), Needs::Context,
                 [&](Gpu& gpu) { return gpu.copy_and_wait(stream_of(gpu, nullptr), target, source, size); });
}

CUresult cuMemcpyDtoH_v2_ptds(void* target, CUdeviceptr source, size_t size) {
    return enter(ENTRY(cuMemcpyDtoH_v2_ptds, target, source, size), Needs::Context, [&](Gpu& gpu) {
        return gpu.copy_and_wait(stream_of(gpu, per_thread(nullptr)), target, source, size);
    });
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
    return enter(ENTRY(cuCtxSynchronize_v2, context), Needs::Context, [&](Gpu& gpu) {
        require(context == nullptr || context == context_of(current_device()), "the context is not the current one");
        return gpu.synchronise_device(current_device());
    });
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    announce_end_of(context_of(device));
    return enter(ENTRY(cuDevicePrimaryCtxReset_v2, device), Needs::Init,
                 [&](Gpu& gpu) { return gpu.synchronise_device(device); });
}

} // extern "C"
