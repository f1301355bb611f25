// Calls that only the recorder cares about. They are variants of the others, or check no more than their handles.

#include "tests/stand_ins/hip/entry.hpp"

using namespace stand_in;
using namespace stand_in::hip;

namespace {

hipError_t accept_stream(const char* symbol, hipStream_t stream) {
    return enter(symbol, Needs::Device, [&](Gpu& gpu) {
        stream_of(gpu, stream);
        return kSuccess;
    });
}

hipError_t give_pool(const char* symbol, hipMemPool_t* result, hipMemLocation location) {
    return enter(symbol, Needs::Pools, [&](Gpu& gpu) {
        return give(result, std::bit_cast<hipMemPool_t>(gpu.default_pool_handle(location.type, location.id)));
    });
}

} // namespace

extern "C" {

// These call exported names, as some of the real runtime's do, so a preloaded library sees two calls.

hipError_t hipMallocManaged(void** result, size_t size, unsigned /*flags*/) { return hipMalloc(result, size); }

hipError_t hipExtMallocWithFlags(void** result, size_t size, unsigned /*flags*/) { return hipMalloc(result, size); }

hipError_t hipMemAllocPitch(hipDeviceptr_t* result, size_t* pitch, size_t width, size_t height, unsigned /*element*/) {
    return hipMallocPitch(result, pitch, width, height);
}

hipError_t hipMalloc3D(hipPitchedPtr* result, hipExtent extent) {
    return hipMallocPitch(&result->ptr, &result->pitch, extent.width, extent.height * extent.depth);
}

hipError_t hipStreamCreateWithPriority(hipStream_t* result, unsigned flags, int /*priority*/) {
    return hipStreamCreateWithFlags(result, flags);
}

hipError_t hipExtStreamCreateWithCUMask(hipStream_t* result, uint32_t /*mask_size*/, const uint32_t* /*mask*/) {
    return hipStreamCreate(result);
}

hipError_t hipMemcpyDtoH(void* target, hipDeviceptr_t source, size_t size) {
    return hipMemcpy(target, source, size, hipMemcpyDeviceToHost);
}

hipError_t hipMemcpy(void* target, const void* source, size_t size, hipMemcpyKind kind) {
    return hipMemcpyWithStream(target, source, size, kind, nullptr);
}

hipError_t hipMemcpy_spt(void* target, const void* source, size_t size, hipMemcpyKind kind) {
    return hipMemcpyWithStream(target, source, size, kind, std::bit_cast<hipStream_t>(Streams::kPerThread));
}

hipError_t hipDeviceReset() { return hipDeviceSynchronize(); }

hipError_t hipGraphAddNode(hipGraphNode_t* made, hipGraph_t graph, const hipGraphNode_t* earlier, size_t count,
                           hipGraphNodeParams* node) {
    return node->type == kMemAllocNodeType ? hipGraphAddMemAllocNode(made, graph, earlier, count, &node->alloc)
                                           : hipSuccess;
}

hipError_t hipMemcpyWithStream(void* target, const void* source, size_t size, hipMemcpyKind kind, hipStream_t stream) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        require(kind == hipMemcpyDeviceToHost, "only copies to the host are simulated");
        return gpu.copy_and_wait(stream_of(gpu, stream), target, handle_of(source), size);
    });
}

hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t* result, void* address) {
    return enter(__func__, Needs::VirtualMemory, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.memory.retain(handle_of(address), made); });
    });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* result, int device) {
    return give_pool(__func__, result, {hipMemLocationTypeDevice, device});
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* result, int device) {
    return give_pool(__func__, result, {hipMemLocationTypeDevice, device});
}

hipError_t hipMemGetDefaultMemPool(hipMemPool_t* result, hipMemLocation* location, hipMemAllocationType /*type*/) {
    return give_pool(__func__, result, *location);
}

hipError_t hipMemGetMemPool(hipMemPool_t* result, hipMemLocation* location, hipMemAllocationType /*type*/) {
    return give_pool(__func__, result, *location);
}

hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* /*made*/, hipGraph_t /*graph*/, const hipGraphNode_t* /*earlier*/,
                                   size_t /*count*/, hipMemAllocNodeParams* node) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return give_made(&node->dptr, [&](Handle* made) {
            return gpu.memory.allocate(node->poolProps.location.id, node->bytesize, made);
        });
    });
}

hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned /*flags*/) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.streams.record(handle_of(event), stream_of(gpu, stream)); });
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t /*graph*/, const hipGraphNode_t* /*earlier*/,
                                        const hipGraphEdgeData* /*edges*/, size_t /*count*/,
                                        hipStreamCaptureMode /*mode*/) {
    return accept_stream(__func__, stream);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
    return accept_stream(__func__, stream);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* /*graph*/) { return accept_stream(__func__, stream); }

} // extern "C"
