#include "tests/stand_ins/cuda/entry.hpp"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

const char* name_of(CUresult error) {
#define NAME(code)                                                                                                     \
    case code:                                                                                                         \
        return #code
    switch (error) {
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NOT_INITIALIZED);
        NAME(CUDA_ERROR_DEINITIALIZED);
        NAME(CUDA_ERROR_STUB_LIBRARY);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_INVALID_DEVICE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_ECC_UNCORRECTABLE);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_NOT_READY);
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME(CUDA_ERROR_LAUNCH_FAILED);
        NAME(CUDA_ERROR_NOT_PERMITTED);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
        NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
        NAME(CUDA_ERROR_UNKNOWN);
    default:
        return nullptr;
    }
#undef NAME
}

Status give_attribute(const Settings& settings, CUdevice_attribute attribute, int* value) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return give(value, settings.has_pools ? 1 : 0);
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        return give(value, settings.has_virtual_memory ? 1 : 0);
    default:
        return attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX ? give(value, 0) : kInvalidValue;
    }
}

} // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
    const CUresult result = enter(ENTRY(cuInit, flags), Needs::Nothing, [&](Gpu& gpu) {
        require(flags == 0, "the flags are not 0");
        return initialise(gpu);
    });
    if (result == CUDA_SUCCESS) {
        inject();
    }
    return result;
}

CUresult cuDriverGetVersion(int* version) {
    return enter(ENTRY(cuDriverGetVersion, version), Needs::Nothing, [&](Gpu&) { return give(version, CUDA_VERSION); });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
    return enter(ENTRY(cuGetErrorName, error, name), Needs::Nothing, [&](Gpu&) {
        give(name, name_of(error));
        return *name == nullptr ? kInvalidValue : kSuccess;
    });
}

CUresult cuDeviceGetCount(int* count) {
    return enter(ENTRY(cuDeviceGetCount, count), Needs::Init,
                 [&](Gpu& gpu) { return give(count, gpu.settings.devices); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return enter(ENTRY(cuDeviceGet, device, ordinal), Needs::Init,
                 [&](Gpu& gpu) { return gpu.has_device(ordinal) ? give(device, ordinal) : kInvalidDevice; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
    return enter(ENTRY(cuDeviceGetName, name, length, device), Needs::Init,
                 [&](Gpu& gpu) { return gpu.give_name(device, name, length); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    return enter(ENTRY(cuDeviceGetAttribute, value, attribute, device), Needs::Init, [&](Gpu& gpu) {
        return gpu.has_device(device) ? give_attribute(gpu.settings, attribute, value) : kInvalidDevice;
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return enter(ENTRY(cuDevicePrimaryCtxRetain, context, device), Needs::Init, [&](Gpu& gpu) {
        if (!gpu.has_device(device)) {
            return kInvalidDevice;
        }
        ++gpu.contexts[device];
        return give(context, context_of(device));
    });
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    return enter(ENTRY(cuDevicePrimaryCtxRelease_v2, device), Needs::Init, [&](Gpu& gpu) {
        if (--known(gpu.contexts, device, "the context is not retained") == 0) {
            gpu.contexts.erase(device);
        }
        if (gpu.contexts.empty()) {
            gpu.check_leaks();
        }
        return kSuccess;
    });
}

CUresult cuCtxSetCurrent(CUcontext context) {
    return enter(ENTRY(cuCtxSetCurrent, context), Needs::Init, [&](Gpu& gpu) {
        for (const auto& [device, count] : gpu.contexts) {
            if (context == context_of(device)) {
                return give(&current_device(), device);
            }
        }
        require(context == nullptr, "unknown or released context");
        return give(&current_device(), -1);
    });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
    return enter(ENTRY(cuCtxGetCurrent, context), Needs::Init,
                 [&](Gpu&) { return give(context, context_of(current_device())); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
    return enter(ENTRY(cuCtxGetDevice, device), Needs::Context, [&](Gpu&) { return give(device, current_device()); });
}

CUresult cuCtxSynchronize() {
    return enter({"cuCtxSynchronize", CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr}, Needs::Context,
                 [](Gpu& gpu) { return gpu.synchronise_device(current_device()); });
}

} // extern "C"
