#pragma once

// Makes cuda.h declare every call under the name that the driver exports, the per-thread twins included.
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>

#include <cupti_driver_cbid.h>
#include <generated_cuda_meta.h>

#include "tests/stand_ins/core/gpu.hpp"

namespace stand_in::cuda {

/// What must be there before a call. From `Context` on, each includes a current context.
enum class Needs { Nothing, Init, Context, Pools, VirtualMemory };

struct Entry {
    const char* symbol;
    CUpti_driver_api_trace_cbid callback;
    const void* parameters;
};

/// Runs a call between CUPTI's two callbacks.
CUresult enter(const Entry& entry, Needs needs, const std::function<Status(Gpu&)>& body);

/// Tells CUPTI that a context is about to be destroyed.
void announce_end_of(CUcontext context);

Status initialise(const Gpu& gpu);
/// Loads the library that CUDA_INJECTION64_PATH names, once.
void inject();

/// The device of this thread's context, or -1.
int& current_device();
CUcontext context_of(int device);

inline Stream& stream_of(Gpu& gpu, CUstream stream) { return gpu.streams.find(current_device(), handle_of(stream)); }
/// What a stream means to the `_ptsz` calls.
inline CUstream per_thread(CUstream stream) {
    return stream == nullptr ? std::bit_cast<CUstream>(Streams::kPerThread) : stream;
}

template <class T>
const void* address_of(const T& temporary) {
    return &temporary;
}

} // namespace stand_in::cuda

/// The `Entry` of a call with these arguments, good until the end of the statement.
#define ENTRY(symbol, ...) {#symbol, CUPTI_DRIVER_TRACE_CBID_##symbol, address_of(symbol##_params{__VA_ARGS__})}
