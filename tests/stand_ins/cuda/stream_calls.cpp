#include "tests/stand_ins/cuda/entry.hpp"

using namespace stand_in;
using namespace stand_in::cuda;

extern "C" {

CUresult cuStreamCreate(CUstream* result, unsigned flags) {
    return enter(ENTRY(cuStreamCreate, result, flags), Needs::Context, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.streams.create(current_device(), flags, made); });
    });
}

CUresult cuStreamDestroy_v2(CUstream stream) {
    return enter(ENTRY(cuStreamDestroy_v2, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.destroy(handle_of(stream)); });
}

CUresult cuStreamSynchronize(CUstream stream) {
    return enter(ENTRY(cuStreamSynchronize, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.synchronise(stream_of(gpu, stream)); });
}

CUresult cuStreamSynchronize_ptsz(CUstream stream) {
    return enter(ENTRY(cuStreamSynchronize_ptsz, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.synchronise(stream_of(gpu, per_thread(stream))); });
}

CUresult cuStreamQuery(CUstream stream) {
    return enter(ENTRY(cuStreamQuery, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.query(stream_of(gpu, stream)); });
}

CUresult cuStreamQuery_ptsz(CUstream stream) {
    return enter(ENTRY(cuStreamQuery_ptsz, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.query(stream_of(gpu, per_thread(stream))); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    return enter(ENTRY(cuStreamWaitEvent, stream, event, flags), Needs::Context, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return gpu.streams.wait_event(stream_of(gpu, stream), handle_of(event));
    });
}

CUresult cuStreamWaitEvent_ptsz(CUstream stream, CUevent event, unsigned flags) {
    return enter(ENTRY(cuStreamWaitEvent_ptsz, stream, event, flags), Needs::Context, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return gpu.streams.wait_event(stream_of(gpu, per_thread(stream)), handle_of(event));
    });
}

CUresult cuEventCreate(CUevent* result, unsigned flags) {
    return enter(ENTRY(cuEventCreate, result, flags), Needs::Context, [&](Gpu& gpu) {
        require(flags < 8, "unknown event flags");
        return give_made(result, [&](Handle* made) { return gpu.streams.create_event(made); });
    });
}

CUresult cuEventDestroy_v2(CUevent event) {
    return enter(ENTRY(cuEventDestroy_v2, event), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.destroy_event(handle_of(event)); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return enter(ENTRY(cuEventRecord, event, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.record(handle_of(event), stream_of(gpu, stream)); });
}

CUresult cuEventRecord_ptsz(CUevent event, CUstream stream) {
    return enter(ENTRY(cuEventRecord_ptsz, event, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.record(handle_of(event), stream_of(gpu, per_thread(stream))); });
}

CUresult cuEventSynchronize(CUevent event) {
    return enter(ENTRY(cuEventSynchronize, event), Needs::Context,
                 [&](Gpu& gpu) { return gpu.synchronise_event(handle_of(event)); });
}

CUresult cuEventQuery(CUevent event) {
    return enter(ENTRY(cuEventQuery, event), Needs::Context,
                 [&](Gpu& gpu) { return gpu.streams.query_event(handle_of(event)); });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
    return enter(ENTRY(cuMemsetD8Async, address, value, count, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.fill(stream_of(gpu, stream), address, value, 1, count); });
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
    return enter(ENTRY(cuMemsetD32Async, address, value, count, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.fill(stream_of(gpu, stream), address, value, 4, count); });
}

CUresult cuMemcpyDtoHAsync_v2(void* target, CUdeviceptr source, size_t size, CUstream stream) {
    return enter(ENTRY(cuMemcpyDtoHAsync_v2, target, source, size, stream), Needs::Context,
                 [&](Gpu& gpu) { return gpu.copy_to_host(stream_of(gpu, stream), target, source, size); });
}

} // extern "C"
