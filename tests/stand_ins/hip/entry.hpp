#pragma once

#include "tests/stand_ins/core/gpu.hpp"
#include "tests/stand_ins/hip/later_api.hpp"

namespace stand_in::hip {

/// What must be there for a call to work. HIP starts itself, and each thread begins on device 0.
enum class Needs { Nothing, Device, Pools, VirtualMemory };

inline hipError_t enter(const char* symbol, Needs needs, const std::function<Status(Gpu&)>& body) {
    return static_cast<hipError_t>(Gpu::call(symbol, [&](Gpu& gpu) {
        if (needs != Needs::Nothing && gpu.settings.devices == 0) {
            return kInvalidDevice;
        }
        const bool is_lacking = (needs == Needs::Pools && !gpu.settings.has_pools) ||
                                (needs == Needs::VirtualMemory && !gpu.settings.has_virtual_memory);
        return is_lacking ? kNotSupported : body(gpu);
    }));
}

inline int& current_device() {
    static thread_local int device = 0;
    return device;
}

inline int version_of(const Gpu& gpu) { return gpu.settings.hip_version == 0 ? HIP_VERSION : gpu.settings.hip_version; }

inline Stream& stream_of(Gpu& gpu, hipStream_t stream) { return gpu.streams.find(current_device(), handle_of(stream)); }

} // namespace stand_in::hip
