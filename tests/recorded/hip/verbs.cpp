#include "tests/recorded/script.hpp"
#include "tests/stand_ins/hip/later_api.hpp"

// Newer than these headers and the stand-in, so only the recorder has them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] decltype(hipEventRecord) hipEventRecord_spt;
extern "C" [[gnu::weak]] decltype(hipStreamBeginCapture) hipStreamBeginCapture_spt;
extern "C" [[gnu::weak]] decltype(hipStreamEndCapture) hipStreamEndCapture_spt;
// NOLINTEND(readability-identifier-naming)

namespace recorded {
namespace {

std::size_t scratch = 0;
hipGraph_t graph = nullptr;
hipPitchedPtr volume{};

int create_memory(Operands with) {
    hipMemAllocationProp properties{};
    properties.type = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, 0};
    return hipMemCreate(with.made<hipMemGenericAllocationHandle_t>(), with[1], &properties, 0);
}

int create_pool(Operands with) {
    hipMemPoolProps properties{};
    properties.allocType = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, with[1]};
    return hipMemPoolCreate(with.made<hipMemPool_t>(), &properties);
}

/// As HIP 6 takes it, on the device that the last operand names.
int create_memory_on(Operands with) {
    const stand_in::hip::ReorderedProperties properties{
        hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, with[2]}, nullptr};
    return hipMemCreate(with.made<hipMemGenericAllocationHandle_t>(), with[1],
                        reinterpret_cast<const hipMemAllocationProp*>(&properties), 0);
}

/// The operands after the first are a location's type and id. These headers name only some of the types.
int find_pool(decltype(&hipMemGetMemPool) call, Operands with) {
    const std::array<int, 2> numbers{with[1], with[2]};
    auto location = std::bit_cast<hipMemLocation>(numbers);
    return call(with.made<hipMemPool_t>(), &location, hipMemAllocationTypePinned);
}

/// A node of another type, if it is for no bytes.
int add_node(Operands with, bool is_generic) {
    hipGraphNodeParams node{};
    node.alloc.poolProps.location = {hipMemLocationTypeDevice, with[2]};
    node.alloc.bytesize = with[1];
    node.type = node.alloc.bytesize > 0 ? stand_in::hip::kMemAllocNodeType : 0;
    const int status = is_generic ? hipGraphAddNode(nullptr, graph, nullptr, 0, &node)
                                  : hipGraphAddMemAllocNode(nullptr, graph, nullptr, 0, &node.alloc);
    *with.made<void*>() = node.alloc.dptr;
    return status;
}

constexpr Operands::Value kOwnStream{2};

} // namespace

const Verbs& vendor_verbs() {
    static const Verbs verbs{
        VERB("device", hipSetDevice(with[0])),
        VERB("malloc", hipMalloc(with.made<void*>(), with[1])),
        VERB("malloc_with_flags", hipExtMallocWithFlags(with.made<void*>(), with[1], 0)),
        VERB("managed", hipMallocManaged(with.made<void*>(), with[1], hipMemAttachGlobal)),
        VERB("pitch", hipMallocPitch(with.made<void*>(), &scratch, with[1], with[2])),
        VERB("driver_pitch", hipMemAllocPitch(with.made<void*>(), &scratch, with[1], with[2], 4)),
        VERB("volume", hipMalloc3D(&volume, {with[0], with[1], with[2]})),
        VERB("async", hipMallocAsync(with.made<void*>(), with[1], with[2])),
        VERB("async_own", hipMallocAsync(with.made<void*>(), with[1], kOwnStream)),
        VERB("from_pool", hipMallocFromPoolAsync(with.made<void*>(), with[1], with[2], with[3])),
        VERB("free", hipFree(with[0])),
        VERB("free_async", hipFreeAsync(with[0], with[1])),
        VERB("free_own", hipFreeAsync(with[0], kOwnStream)),
        VERB("reserve", hipMemAddressReserve(with.made<void*>(), with[1], 0, nullptr, 0)),
        VERB("create", create_memory(with)),
        VERB("create_on", create_memory_on(with)),
        VERB("map", hipMemMap(Operands::Value{with[0].bits + with[1].bits}, with[2], 0, with[3], 0)),
        VERB("retain", hipMemRetainAllocationHandle(with.made<hipMemGenericAllocationHandle_t>(), with[1])),
        VERB("unmap", hipMemUnmap(with[0], with[1])),
        VERB("release", hipMemRelease(with[0])),
        VERB("pool", create_pool(with)),
        VERB("default_pool", hipDeviceGetDefaultMemPool(with.made<hipMemPool_t>(), with[1])),
        VERB("current_pool", hipDeviceGetMemPool(with.made<hipMemPool_t>(), with[1])),
        VERB("default_pool_at", find_pool(hipMemGetDefaultMemPool, with)),
        VERB("current_pool_at", find_pool(hipMemGetMemPool, with)),
        VERB("alloc_node", add_node(with, false)),
        VERB("node", add_node(with, true)),
        VERB("trim", hipMemPoolTrimTo(with[0], 0)),
        VERB("stream", hipStreamCreateWithFlags(with.made<hipStream_t>(), with[1])),
        VERB("plain_stream", hipStreamCreate(with.made<hipStream_t>())),
        VERB("masked_stream", hipExtStreamCreateWithCUMask(with.made<hipStream_t>(), 0, nullptr)),
        VERB("urgent_stream", hipStreamCreateWithPriority(with.made<hipStream_t>(), with[1], -1)),
        VERB("sync", hipStreamSynchronize(with[0])),
        VERB("sync_own", hipStreamSynchronize_spt(nullptr)),
        VERB("query", hipStreamQuery(with[0])),
        VERB("query_own", hipStreamQuery_spt(nullptr)),
        VERB("wait", hipStreamWaitEvent(with[0], with[1], 0)),
        VERB("wait_own", hipStreamWaitEvent_spt(nullptr, with[0], 0)),
        VERB("begin_capture", hipStreamBeginCapture(with[0], hipStreamCaptureModeGlobal)),
        VERB("begin_own", hipStreamBeginCapture_spt(nullptr, hipStreamCaptureModeGlobal)),
        VERB("begin_in_graph",
             hipStreamBeginCaptureToGraph(with[0], graph, nullptr, nullptr, 0, hipStreamCaptureModeGlobal)),
        VERB("end_capture", hipStreamEndCapture(with[0], &graph)),
        VERB("end_own", hipStreamEndCapture_spt(nullptr, &graph)),
        VERB("event", hipEventCreate(with.made<hipEvent_t>())),
        VERB("record", hipEventRecord(with[0], with[1])),
        VERB("record_own", hipEventRecord_spt(with[0], nullptr)),
        VERB("record_with_flags", hipEventRecordWithFlags(with[0], with[1], with[2])),
        VERB("sync_event", hipEventSynchronize(with[0])),
        VERB("query_event", hipEventQuery(with[0])),
        VERB("destroy_event", hipEventDestroy(with[0])),
        VERB("copy", hipMemcpy(&scratch, with[0], 1, hipMemcpyDeviceToHost)),
        VERB("copy_own", hipMemcpy_spt(&scratch, with[0], 1, hipMemcpyDeviceToHost)),
        VERB("copy_on", hipMemcpyWithStream(&scratch, with[0], 1, hipMemcpyDeviceToHost, with[1])),
        VERB("driver_copy", hipMemcpyDtoH(&scratch, with[0], 1)),
        VERB("sync_device", hipDeviceSynchronize()),
        VERB("reset", hipDeviceReset()),
    };
    return verbs;
}

} // namespace recorded
