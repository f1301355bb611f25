// Makes cuda.h declare every call under the name that the driver exports, the per-thread twins included.
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>

#include "tests/recorded/script.hpp"

namespace recorded {
namespace {

std::size_t scratch = 0;
CUgraph graph = nullptr;

int use_device(int device) {
    CUcontext context = nullptr;
    return cuInit(0) != CUDA_SUCCESS || cuDevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS
               ? CUDA_ERROR_INVALID_DEVICE
               : cuCtxSetCurrent(context);
}

int create_memory(Operands with) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    return cuMemCreate(with.made<CUmemGenericAllocationHandle>(), with[1], &properties, 0);
}

int create_pool(Operands with) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, with[1]};
    return cuMemPoolCreate(with.made<CUmemoryPool>(), &properties);
}

/// The operands after the first are a location's type and id. Only managed memory may have none.
int find_pool(decltype(&cuMemGetMemPool) call, Operands with) {
    CUmemLocation location{with[1], with[2]};
    const bool is_placed = location.type != CU_MEM_LOCATION_TYPE_NONE;
    return call(with.made<CUmemoryPool>(), &location,
                is_placed ? CU_MEM_ALLOCATION_TYPE_PINNED : CU_MEM_ALLOCATION_TYPE_MANAGED);
}

template <class Node>
Node allocation_node(Operands with) {
    Node node{};
    node.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, with[2]};
    node.bytesize = with[1];
    return node;
}

int add_allocation(Operands with) {
    auto node = allocation_node<CUDA_MEM_ALLOC_NODE_PARAMS>(with);
    const int status = cuGraphAddMemAllocNode(nullptr, graph, nullptr, 0, &node);
    *with.made<CUdeviceptr>() = node.dptr;
    return status;
}

/// An empty node, if it is for no bytes.
int add_node(Operands with, bool has_edges) {
    CUgraphNodeParams node{};
    node.alloc = allocation_node<CUDA_MEM_ALLOC_NODE_PARAMS_v2>(with);
    node.type = node.alloc.bytesize > 0 ? CU_GRAPH_NODE_TYPE_MEM_ALLOC : CU_GRAPH_NODE_TYPE_EMPTY;
    const int status = has_edges ? cuGraphAddNode_v2(nullptr, graph, nullptr, nullptr, 0, &node)
                                 : cuGraphAddNode(nullptr, graph, nullptr, 0, &node);
    *with.made<CUdeviceptr>() = node.alloc.dptr;
    return status;
}

} // namespace

const Verbs& vendor_verbs() {
    static const Verbs verbs{
        VERB("device", use_device(with[0])),
        VERB("malloc", cuMemAlloc_v2(with.made<CUdeviceptr>(), with[1])),
        VERB("managed", cuMemAllocManaged(with.made<CUdeviceptr>(), with[1], CU_MEM_ATTACH_GLOBAL)),
        VERB("pitch", cuMemAllocPitch_v2(with.made<CUdeviceptr>(), &scratch, with[1], with[2], 4)),
        VERB("async", cuMemAllocAsync(with.made<CUdeviceptr>(), with[1], with[2])),
        VERB("async_own", cuMemAllocAsync_ptsz(with.made<CUdeviceptr>(), with[1], nullptr)),
        VERB("from_pool", cuMemAllocFromPoolAsync(with.made<CUdeviceptr>(), with[1], with[2], with[3])),
        VERB("free", cuMemFree_v2(with[0])),
        VERB("free_async", cuMemFreeAsync(with[0], with[1])),
        VERB("free_own", cuMemFreeAsync_ptsz(with[0], nullptr)),
        VERB("reserve", cuMemAddressReserve(with.made<CUdeviceptr>(), with[1], 0, 0, 0)),
        VERB("create", create_memory(with)),
        VERB("map", cuMemMap(with[0].bits + with[1].bits, with[2], 0, with[3], 0)),
        VERB("retain", cuMemRetainAllocationHandle(with.made<CUmemGenericAllocationHandle>(), with[1])),
        VERB("unmap", cuMemUnmap(with[0], with[1])),
        VERB("release", cuMemRelease(with[0])),
        VERB("pool", create_pool(with)),
        VERB("default_pool", cuDeviceGetDefaultMemPool(with.made<CUmemoryPool>(), with[1])),
        VERB("current_pool", cuDeviceGetMemPool(with.made<CUmemoryPool>(), with[1])),
        VERB("default_pool_at", find_pool(cuMemGetDefaultMemPool, with)),
        VERB("current_pool_at", find_pool(cuMemGetMemPool, with)),
        VERB("alloc_node", add_allocation(with)),
        VERB("node", add_node(with, false)),
        VERB("node_with_edges", add_node(with, true)),
        VERB("trim", cuMemPoolTrimTo(with[0], 0)),
        VERB("stream", cuStreamCreate(with.made<CUstream>(), with[1])),
        VERB("urgent_stream", cuStreamCreateWithPriority(with.made<CUstream>(), with[1], -1)),
        VERB("sync", cuStreamSynchronize(with[0])),
        VERB("sync_own", cuStreamSynchronize_ptsz(nullptr)),
        VERB("query", cuStreamQuery(with[0])),
        VERB("query_own", cuStreamQuery_ptsz(nullptr)),
        VERB("wait", cuStreamWaitEvent(with[0], with[1], 0)),
        VERB("wait_own", cuStreamWaitEvent_ptsz(nullptr, with[0], 0)),
        VERB("begin_capture", cuStreamBeginCapture_v2(with[0], CU_STREAM_CAPTURE_MODE_GLOBAL)),
        VERB("begin_own", cuStreamBeginCapture_v2_ptsz(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL)),
        VERB("begin_in_graph",
             cuStreamBeginCaptureToGraph(with[0], graph, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL)),
        VERB("end_capture", cuStreamEndCapture(with[0], &graph)),
        VERB("end_own", cuStreamEndCapture_ptsz(nullptr, &graph)),
        VERB("event", cuEventCreate(with.made<CUevent>(), 0)),
        VERB("record", cuEventRecord(with[0], with[1])),
        VERB("record_own", cuEventRecord_ptsz(with[0], nullptr)),
        VERB("record_with_flags", cuEventRecordWithFlags(with[0], with[1], with[2])),
        VERB("sync_event", cuEventSynchronize(with[0])),
        VERB("query_event", cuEventQuery(with[0])),
        VERB("destroy_event", cuEventDestroy_v2(with[0])),
        VERB("copy", cuMemcpyDtoH_v2(&scratch, with[0], 1)),
        VERB("copy_own", cuMemcpyDtoH_v2_ptds(&scratch, with[0], 1)),
        VERB("sync_device", cuCtxSynchronize()),
        VERB("sync_context", cuCtxSynchronize_v2(nullptr)),
        VERB("reset", cuDevicePrimaryCtxReset_v2(0)),
    };
    return verbs;
}

} // namespace recorded
