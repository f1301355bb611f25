// The CUDA recorder. The driver loads it, as CUDA_INJECTION64_PATH asks, and CUPTI then shows it the driver's calls,
// however the program found them.

#include "traces/recorders/cuda/driver_call.hpp"

namespace allocsim::raw_log {
namespace {

// What each call logs. They are generic, since a call and its per-thread twin have alike arguments of distinct types.

template <Origin Source>
constexpr auto kAlloc = [](const DriverCall& call, const auto& with) {
    call.log_request({.origin = Source, .address = call.output(with.dptr), .size = with.bytesize});
};
constexpr auto kAllocPitch = [](const DriverCall& call, const auto& with) {
    const std::uint64_t row = call.has_succeeded() ? *with.pPitch : with.WidthInBytes;
    call.log_request(
        {.origin = Origin::Pitched, .address = call.output(with.dptr), .size = saturating_product(row, with.Height)});
};
constexpr auto kAllocAsync = [](const DriverCall& call, const auto& with) {
    Record record{.origin = Origin::Pool, .stream = call.stream(with.hStream), .size = with.bytesize};
    record.address = call.output(with.dptr);
    if constexpr (requires { with.pool; }) {
        record.object = bits(with.pool);
    }
    call.log_request(record);
};
constexpr auto kFree = [](const DriverCall& call, const auto& with) {
    if (with.dptr != 0) {
        call.log_before({.kind = Kind::Free, .address = with.dptr});
    }
};
constexpr auto kFreeAsync = [](const DriverCall& call, const auto& with) {
    if (with.dptr != 0) {
        call.log_before({.kind = Kind::FreeAsync, .stream = call.stream(with.hStream), .address = with.dptr});
    }
};

constexpr auto kCreate = [](const DriverCall& call, const auto& with) {
    if (with.prop != nullptr) {
        call.log_request({.origin = Origin::Virtual,
                          .device = device_at(with.prop->location),
                          .size = with.size,
                          .object = call.output(with.handle)});
    }
};
constexpr auto kMap = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::Map, .address = with.ptr, .size = with.size, .object = with.handle});
};
constexpr auto kRetain = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::Retain, .address = bits(with.addr), .object = call.output(with.handle)});
};
constexpr auto kUnmap = [](const DriverCall& call, const auto& with) {
    call.log_before({.kind = Kind::Unmap, .address = with.ptr, .size = with.size});
};
constexpr auto kRelease = [](const DriverCall& call, const auto& with) {
    call.log_before({.kind = Kind::Release, .object = with.handle});
};

constexpr auto kNewPool = [](const DriverCall& call, const auto& with) {
    if (call.has_succeeded()) {
        call.log({.kind = Kind::Pool, .device = device_at(with.poolProps->location), .object = bits(*with.pool)});
    }
};
constexpr auto kGetPool = [](const DriverCall& call, const auto& with) {
    if (!call.has_succeeded()) {
        return;
    }
    Record record{.kind = Kind::Pool};
    if constexpr (requires { with.location; }) {
        record.device = device_at(*with.location);
    } else {
        record.device = static_cast<std::uint16_t>(with.dev);
    }
    if constexpr (requires { with.pool_out; }) {
        record.object = call.output(with.pool_out);
    } else {
        record.object = call.output(with.pool);
    }
    call.log(record);
};
constexpr auto kTrim = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::Trim, .object = bits(with.pool)});
};

template <class Node>
void log_graph_block(const DriverCall& call, const Node& node) {
    call.log({.kind = Kind::Alloc,
              .origin = Origin::Graph,
              .device = device_at(node.poolProps.location),
              .address = node.dptr,
              .size = node.bytesize});
}
constexpr auto kAddAllocNode = [](const DriverCall& call, const auto& with) {
    if (call.has_succeeded()) {
        log_graph_block(call, *with.nodeParams);
    }
};
[[maybe_unused]] constexpr auto kAddNode = [](const DriverCall& call, const auto& with) {
    if (call.has_succeeded() && with.nodeParams->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        log_graph_block(call, with.nodeParams->alloc);
    }
};

constexpr auto kNewStream = [](const DriverCall& call, const auto& with) {
    Record record{.kind = Kind::NewStream, .stream = call.output(with.phStream)};
    if constexpr (requires { with.Flags; }) {
        record.object = with.Flags;
    } else {
        record.object = with.flags;
    }
    call.log_success(record);
};
template <Kind What>
constexpr auto kOnStream = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = What, .stream = call.stream(with.hStream)});
};
/// A capture that went wrong ends too.
constexpr auto kEndCapture = [](const DriverCall& call, const auto& with) {
    if (call.has_returned()) {
        call.log({.kind = Kind::EndCapture, .stream = call.stream(with.hStream)});
    }
};
template <Kind What>
constexpr auto kOnEventAndStream = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = What, .stream = call.stream(with.hStream), .object = bits(with.hEvent)});
};
constexpr auto kRecordWithFlags = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::RecordEvent,
                      .stream = call.stream(with.hStream),
                      .size = with.flags,
                      .object = bits(with.hEvent)});
};
constexpr auto kEventDone = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::EventDone, .object = bits(with.hEvent)});
};
constexpr auto kDestroyEvent = [](const DriverCall& call, const auto& with) {
    call.log_before({.kind = Kind::ForgetEvent, .object = bits(with.hEvent)});
};
constexpr auto kCopyToHost = [](const DriverCall& call, const auto& with) {
    if (with.ByteCount > 0) {
        call.log_success({.kind = Kind::CopyDone, .stream = call.stream(nullptr)});
    }
};
[[maybe_unused]] constexpr auto kContextDone = [](const DriverCall& call, const auto& with) {
    call.log_success({.kind = Kind::ContextDone, .context = bits(with.ctx)});
};

struct Hook {
    CUpti_CallbackId id;
    void (*log)(const DriverCall&);
    NullStream null_stream = NullStream::Legacy;
};

#define HOOK_WITH(name, logger, null_stream)                                                                           \
    Hook {                                                                                                             \
        CUPTI_DRIVER_TRACE_CBID_##name, [](const DriverCall& call) { logger(call, call.arguments<name##_params>()); }, \
            NullStream::null_stream                                                                                    \
    }
#define HOOK(name, logger) HOOK_WITH(name, logger, Legacy)
#define TWIN_HOOKS(name, logger) HOOK(name, logger), HOOK_WITH(name##_ptsz, logger, PerThread)

constexpr std::array kHooks{
    HOOK(cuMemAlloc_v2, kAlloc<Origin::Plain>),
    HOOK(cuMemAllocManaged, kAlloc<Origin::Managed>),
    HOOK(cuMemAllocPitch_v2, kAllocPitch),
    TWIN_HOOKS(cuMemAllocAsync, kAllocAsync),
    TWIN_HOOKS(cuMemAllocFromPoolAsync, kAllocAsync),
    HOOK(cuMemFree_v2, kFree),
    TWIN_HOOKS(cuMemFreeAsync, kFreeAsync),
    HOOK(cuMemCreate, kCreate),
    HOOK(cuMemMap, kMap),
    HOOK(cuMemRetainAllocationHandle, kRetain),
    HOOK(cuMemUnmap, kUnmap),
    HOOK(cuMemRelease, kRelease),
    HOOK(cuMemPoolCreate, kNewPool),
    HOOK(cuDeviceGetDefaultMemPool, kGetPool),
    HOOK(cuDeviceGetMemPool, kGetPool),
    HOOK(cuMemPoolTrimTo, kTrim),
    HOOK(cuGraphAddMemAllocNode, kAddAllocNode),
    HOOK(cuStreamCreate, kNewStream),
    HOOK(cuStreamCreateWithPriority, kNewStream),
    TWIN_HOOKS(cuStreamSynchronize, kOnStream<Kind::StreamDone>),
    TWIN_HOOKS(cuStreamQuery, kOnStream<Kind::StreamDone>),
    TWIN_HOOKS(cuStreamBeginCapture_v2, kOnStream<Kind::BeginCapture>),
    TWIN_HOOKS(cuStreamEndCapture, kEndCapture),
    TWIN_HOOKS(cuStreamWaitEvent, kOnEventAndStream<Kind::WaitEvent>),
    TWIN_HOOKS(cuEventRecord, kOnEventAndStream<Kind::RecordEvent>),
    TWIN_HOOKS(cuEventRecordWithFlags, kRecordWithFlags),
    HOOK(cuEventSynchronize, kEventDone),
    HOOK(cuEventQuery, kEventDone),
    HOOK(cuEventDestroy_v2, kDestroyEvent),
    HOOK(cuMemcpyDtoH_v2, kCopyToHost),
    HOOK_WITH(cuMemcpyDtoH_v2_ptds, kCopyToHost, PerThread),
    Hook{CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize,
         [](const DriverCall& call) { call.log_success({.kind = Kind::ContextDone}); }},
#if CUDA_VERSION >= 12020
    // HOOK would let the macro of CUDA 13 turn this name into the next.
    HOOK_WITH(cuGraphAddNode, kAddNode, Legacy),
#endif
#if CUDA_VERSION >= 12040
    HOOK(cuGraphAddNode_v2, kAddNode),
    TWIN_HOOKS(cuStreamBeginCaptureToGraph, kOnStream<Kind::BeginCapture>),
#endif
#if CUDA_VERSION >= 13000
    HOOK(cuMemGetDefaultMemPool, kGetPool),
    HOOK(cuMemGetMemPool, kGetPool),
    HOOK(cuGreenCtxStreamCreate, kNewStream),
    HOOK(cuCtxSynchronize_v2, kContextDone),
#endif
};

Cupti subscription;

void on_callback(void* /*user_data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        append({.kind = Kind::EndContext, .context = bits(static_cast<const CUpti_ResourceData*>(data)->context)});
    }
    for (const Hook& hook : kHooks) {
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API && hook.id == id) {
            hook.log({subscription, *static_cast<const CUpti_CallbackData*>(data), hook.null_stream});
        }
    }
}

void start_recording() {
    if (!is_wanted() || subscription.enable_callback != nullptr) {
        return;
    }
    subscription = subscribe_to_cupti(on_callback);
    if (subscription.enable_callback == nullptr) {
        return;
    }
    const auto enable = [](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
        return subscription.enable_callback(1, subscription.subscriber, domain, id) == CUPTI_SUCCESS;
    };
    // An older CUPTI refuses the newer calls.
    bool sees_any = false;
    for (const Hook& hook : kHooks) {
        sees_any = enable(CUPTI_CB_DOMAIN_DRIVER_API, hook.id) || sees_any;
    }
    enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    if (!sees_any) {
        report_problem({"CUPTI refused to show the driver's calls; set ALLOCSIM_CUPTI to one that suits the driver"});
    }
}

} // namespace

Api recorded_api() { return Api::Cuda; }

} // namespace allocsim::raw_log

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
    allocsim::raw_log::start_recording();
    return 1; // The program runs on, recorded or not.
}
