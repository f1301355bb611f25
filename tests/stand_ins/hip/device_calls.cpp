#include "tests/stand_ins/hip/entry.hpp"

using namespace stand_in;
using namespace stand_in::hip;

namespace {

const char* name_of(hipError_t error) {
#define NAME(code)                                                                                                     \
    case code:                                                                                                         \
        return #code
    switch (error) {
        NAME(hipSuccess);
        NAME(hipErrorInvalidValue);
        NAME(hipErrorOutOfMemory);
        NAME(hipErrorNotInitialized);
        NAME(hipErrorDeinitialized);
        NAME(hipErrorNoDevice);
        NAME(hipErrorInvalidDevice);
        NAME(hipErrorInvalidContext);
        NAME(hipErrorInvalidHandle);
        NAME(hipErrorNotReady);
        NAME(hipErrorIllegalAddress);
        NAME(hipErrorLaunchFailure);
        NAME(hipErrorNotSupported);
    default:
        return "hipErrorUnknown";
    }
#undef NAME
}

} // namespace

extern "C" {

hipError_t hipInit(unsigned flags) {
    return enter(__func__, Needs::Device, [&](Gpu&) {
        require(flags == 0, "the flags are not 0");
        return kSuccess;
    });
}

hipError_t hipRuntimeGetVersion(int* version) {
    return enter(__func__, Needs::Nothing, [&](Gpu& gpu) { return give(version, version_of(gpu)); });
}

const char* hipGetErrorName(hipError_t error) { return name_of(error); }

hipError_t hipGetDeviceCount(int* count) {
    return enter(__func__, Needs::Nothing, [&](Gpu& gpu) {
        give(count, gpu.settings.devices);
        return *count == 0 ? kNoDevice : kSuccess;
    });
}

hipError_t hipSetDevice(int device) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.has_device(device) ? give(&current_device(), device) : kInvalidDevice; });
}

hipError_t hipGetDevice(int* device) {
    return enter(__func__, Needs::Device, [&](Gpu&) { return give(device, current_device()); });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
    return enter(__func__, Needs::Device,
                 [&](Gpu& gpu) { return gpu.has_device(ordinal) ? give(device, ordinal) : kInvalidDevice; });
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.give_name(device, name, length); });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) {
        if (!gpu.has_device(device)) {
            return kInvalidDevice;
        }
        return attribute == hipDeviceAttributeMemoryPoolsSupported ? give(value, gpu.settings.has_pools ? 1 : 0)
                                                                   : kInvalidValue;
    });
}

hipError_t hipDeviceSynchronize() {
    return enter(__func__, Needs::Device, [&](Gpu& gpu) { return gpu.synchronise_device(current_device()); });
}

} // extern "C"
