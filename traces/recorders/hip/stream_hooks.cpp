#include "traces/recorders/hip/hooks.hpp"

namespace allocsim::hip_calls {
namespace {

Error log_stream(const Call& call, Error result, const Stream* stream, unsigned flags) {
    return call.log_success(result, {.kind = Kind::NewStream, .stream = output(result, stream), .object = flags});
}

/// Only a copy to the host is sure to have waited for its stream.
Error log_copy(const Call& call, Error result, std::size_t size, CopyKind direction, std::uint64_t stream) {
    const bool has_waited = size > 0 && direction == CopyKind::DeviceToHost;
    return has_waited ? call.log_success(result, {.kind = Kind::CopyDone, .stream = stream}) : result;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): HIP defines that handle as a number.
Stream spelled_out(Stream stream) { return reinterpret_cast<Stream>(per_thread(stream)); }

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Error hipStreamCreate(Stream* stream) {
    const Call call;
    return log_stream(call, original::hipStreamCreate(stream), stream, 0);
}

Error hipStreamCreateWithFlags(Stream* stream, unsigned flags) {
    const Call call;
    return log_stream(call, original::hipStreamCreateWithFlags(stream, flags), stream, flags);
}

Error hipStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
    const Call call;
    return log_stream(call, original::hipStreamCreateWithPriority(stream, flags, priority), stream, flags);
}

Error hipExtStreamCreateWithCUMask(Stream* stream, std::uint32_t mask_size, const std::uint32_t* mask) {
    const Call call;
    return log_stream(call, original::hipExtStreamCreateWithCUMask(stream, mask_size, mask), stream, 0);
}

Error hipStreamSynchronize(Stream stream) {
    return Call().log_success(original::hipStreamSynchronize(stream),
                              {.kind = Kind::StreamDone, .stream = legacy(stream)});
}

Error hipStreamSynchronize_spt(Stream stream) {
    return Call().log_success(original::hipStreamSynchronize_spt(stream),
                              {.kind = Kind::StreamDone, .stream = per_thread(stream)});
}

Error hipStreamQuery(Stream stream) {
    return Call().log_success(original::hipStreamQuery(stream), {.kind = Kind::StreamDone, .stream = legacy(stream)});
}

Error hipStreamQuery_spt(Stream stream) {
    return Call().log_success(original::hipStreamQuery_spt(stream),
                              {.kind = Kind::StreamDone, .stream = per_thread(stream)});
}

Error hipStreamWaitEvent(Stream stream, Event event, unsigned flags) {
    return Call().log_success(original::hipStreamWaitEvent(stream, event, flags),
                              {.kind = Kind::WaitEvent, .stream = legacy(stream), .object = bits(event)});
}

Error hipStreamWaitEvent_spt(Stream stream, Event event, unsigned flags) {
    return Call().log_success(original::hipStreamWaitEvent_spt(stream, event, flags),
                              {.kind = Kind::WaitEvent, .stream = per_thread(stream), .object = bits(event)});
}

Error hipStreamBeginCapture(Stream stream, CaptureMode mode) {
    return Call().log_success(original::hipStreamBeginCapture(stream, mode),
                              {.kind = Kind::BeginCapture, .stream = legacy(stream)});
}

Error hipStreamBeginCapture_spt(Stream stream, CaptureMode mode) {
    return hipStreamBeginCapture(spelled_out(stream), mode);
}

Error hipStreamBeginCaptureToGraph(Stream stream, Graph graph, const Node* earlier, const EdgeData* edges,
                                   std::size_t count, CaptureMode mode) {
    return Call().log_success(original::hipStreamBeginCaptureToGraph(stream, graph, earlier, edges, count, mode),
                              {.kind = Kind::BeginCapture, .stream = legacy(stream)});
}

Error hipStreamEndCapture(Stream stream, Graph* graph) {
    const Call call;
    const Error result = original::hipStreamEndCapture(stream, graph);
    call.log({.kind = Kind::EndCapture, .stream = legacy(stream)}); // A capture that went wrong ends too.
    return result;
}

Error hipStreamEndCapture_spt(Stream stream, Graph* graph) { return hipStreamEndCapture(spelled_out(stream), graph); }

Error hipEventRecord(Event event, Stream stream) {
    return Call().log_success(original::hipEventRecord(event, stream),
                              {.kind = Kind::RecordEvent, .stream = legacy(stream), .object = bits(event)});
}

Error hipEventRecordWithFlags(Event event, Stream stream, unsigned flags) {
    return Call().log_success(
        original::hipEventRecordWithFlags(event, stream, flags),
        {.kind = Kind::RecordEvent, .stream = legacy(stream), .size = flags, .object = bits(event)});
}

Error hipEventRecord_spt(Event event, Stream stream) { return hipEventRecord(event, spelled_out(stream)); }

Error hipEventSynchronize(Event event) {
    return Call().log_success(original::hipEventSynchronize(event), {.kind = Kind::EventDone, .object = bits(event)});
}

Error hipEventQuery(Event event) {
    return Call().log_success(original::hipEventQuery(event), {.kind = Kind::EventDone, .object = bits(event)});
}

Error hipEventDestroy(Event event) {
    return Call().log_before({.kind = Kind::ForgetEvent, .object = bits(event)},
                             [&] { return original::hipEventDestroy(event); });
}

Error hipMemcpy(void* to, const void* from, std::size_t size, CopyKind direction) {
    const Call call;
    return log_copy(call, original::hipMemcpy(to, from, size, direction), size, direction, legacy(nullptr));
}

Error hipMemcpy_spt(void* to, const void* from, std::size_t size, CopyKind direction) {
    const Call call;
    return log_copy(call, original::hipMemcpy_spt(to, from, size, direction), size, direction, per_thread(nullptr));
}

Error hipMemcpyWithStream(void* to, const void* from, std::size_t size, CopyKind direction, Stream stream) {
    const Call call;
    const Error result = original::hipMemcpyWithStream(to, from, size, direction, stream);
    return log_copy(call, result, size, direction, legacy(stream));
}

Error hipMemcpyDtoH(void* to, void* from, std::size_t size) {
    const Call call;
    return log_copy(call, original::hipMemcpyDtoH(to, from, size), size, CopyKind::DeviceToHost, legacy(nullptr));
}

Error hipDeviceSynchronize() {
    return Call().log_success(original::hipDeviceSynchronize(), {.kind = Kind::ContextDone});
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)

} // namespace allocsim::hip_calls
