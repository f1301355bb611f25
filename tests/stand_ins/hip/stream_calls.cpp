#include "tests/stand_ins/hip/entry.hpp"

using namespace stand_in;
using namespace stand_in::hip;

namespace {

/// What a stream means to the `_spt` calls.
hipStream_t per_thread(hipStream_t stream) {
    return stream == nullptr ? std::bit_cast<hipStream_t>(Streams::kPerThread) : stream;
}

} // namespace

extern "C" {

hipError_t hipStreamCreate(hipStream_t* result) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.streams.create(current_device(), 0, made); });
    });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* result, unsigned flags) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.streams.create(current_device(), flags, made); });
    });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.streams.destroy(handle_of(stream)); });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.synchronise(stream_of(gpu, stream)); });
}

hipError_t hipStreamSynchronize_spt(hipStream_t stream) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.synchronise(stream_of(gpu, per_thread(stream))); });
}

hipError_t hipStreamQuery(hipStream_t stream) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.streams.query(stream_of(gpu, stream)); });
}

hipError_t hipStreamQuery_spt(hipStream_t stream) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.streams.query(stream_of(gpu, per_thread(stream))); });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return gpu.streams.wait_event(stream_of(gpu, stream), handle_of(event));
    });
}

hipError_t hipStreamWaitEvent_spt(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return gpu.streams.wait_event(stream_of(gpu, per_thread(stream)), handle_of(event));
    });
}

hipError_t hipEventCreate(hipEvent_t* result) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return give_made(result, [&](Handle* made) { return gpu.streams.create_event(made); });
    });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* result, unsigned flags) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        require((flags & ~(hipEventReleaseToDevice | hipEventReleaseToSystem)) < 8, "unknown event flags");
        return give_made(result, [&](Handle* made) { return gpu.streams.create_event(made); });
    });
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.streams.destroy_event(handle_of(event)); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.streams.record(handle_of(event), stream_of(gpu, stream)); });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.synchronise_event(handle_of(event)); });
}

hipError_t hipEventQuery(hipEvent_t event) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.streams.query_event(handle_of(event)); });
}

hipError_t hipMemsetD8Async(hipDeviceptr_t address, unsigned char value, size_t count, hipStream_t stream) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.fill(stream_of(gpu, stream), handle_of(address), value, 1, count); });
}

hipError_t hipMemsetD32Async(hipDeviceptr_t address, int value, size_t count, hipStream_t stream) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        return gpu.fill(stream_of(gpu, stream), handle_of(address), static_cast<std::uint32_t>(value), 4, count);
    });
}

hipError_t hipMemcpyDtoHAsync(void* target, hipDeviceptr_t source, size_t size, hipStream_t stream) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.copy_to_host(stream_of(gpu, stream), target, handle_of(source), size); });
}

} // extern "C"
