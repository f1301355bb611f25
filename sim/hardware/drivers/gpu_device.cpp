#include "sim/hardware/drivers/gpu_device.hpp"

#include "sim/hardware/heaps/cleanup.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim::gpu {

CurrentDevice::CurrentDevice(const Api& api, int ordinal)
    : api_(api), location_{.id = ordinal}, page_properties_(PageProperties{.location = location_}) {
    require_device(ordinal);
    api.call(api.device_get, &device_, ordinal);
    ContextHandle context{};
    if (api.vendor() == Vendor::Cuda) {
        api.call(api.cuda_retain_context, &context, device_);
    }
    Undo undo([this] { release(); });
    if (api.vendor() == Vendor::Cuda) {
        api.call(api.cuda_set_context, context);
    } else {
        api.call(api.hip_set_device, ordinal);
    }
    describe();
    undo.dismiss();
}

CurrentDevice::~CurrentDevice() { release(); }

void CurrentDevice::release() const noexcept { api_.call_regardless(api_.cuda_release_context, device_); }

void CurrentDevice::require_device(int ordinal) const {
    const bool is_cuda = api_.vendor() == Vendor::Cuda;
    const char* const maker = is_cuda ? "NVIDIA" : "AMD";
    // hipInit's answer to a missing device varies by release, and HIP starts itself anyway.
    int status = is_cuda ? api_.status_of(api_.cuda_init, 0) : kSuccess;
    int count = 0;
    status = status == kSuccess ? api_.status_of(api_.device_count, &count) : status;
    if (is_cuda && status == kCudaStubLibrary) {
        throw MachineError("the libcuda.so.1 here is a stub for linking, and not NVIDIA's driver");
    }
    if (status != kSuccess && status != kNoDevice) {
        throw MachineError(fmt::format("{}'s driver does not start: {}", maker, api_.error_name(status)));
    }
    if (status == kNoDevice || count <= 0) {
        throw MachineError(fmt::format("there is no {} GPU here, or none that this process may see", maker));
    }
    if (ordinal >= count) {
        throw MachineError(fmt::format("there is no {}, since this process sees {}, numbered from 0", api_.backend(),
                                       count_of(static_cast<std::uint64_t>(count), "GPU")));
    }
}

bool CurrentDevice::has(int attribute) const {
    int value = 0;
    return api_.status_of(api_.device_attribute, &value, attribute, device_) == kSuccess && value != 0;
}

std::optional<Bytes> CurrentDevice::ask_granularity() const {
    std::size_t size = 0;
    const bool is_answered =
        api_.granularity.function != nullptr &&
        api_.status_of(api_.granularity, &size, page_properties(), kMinimumGranularity) == kSuccess;
    return is_answered && size > 0 ? std::optional{Bytes{size}} : std::nullopt;
}

void CurrentDevice::describe() {
    std::array<char, 256> name{};
    int version = 0;
    api_.call(api_.device_name, name.data(), static_cast<int>(name.size() - 1), device_);
    api_.call(api_.version, &version);
    identity_ = {.backend = api_.backend(), .device = name.data(), .version = {}, .is_gpu = true};
    if (api_.vendor() == Vendor::Cuda) {
        identity_.version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
        identity_.has_pools = has(kCudaHasPools);
        identity_.granularity = has(kCudaCanMap) ? ask_granularity() : std::nullopt;
        return;
    }
    const int major = version / 10'000'000;
    identity_.version = fmt::format("HIP {}.{}", major, version / 100'000 % 100);
    identity_.has_pools = has(kHipHasPools);
    // The layout changed during version 5. Either one, read as the other, has no valid type or location.
    if (major < 6) {
        page_properties_ = OldHipPageProperties{.location = location_};
        identity_.granularity = ask_granularity();
    }
    if (!identity_.granularity) {
        page_properties_ = PageProperties{.location = location_};
        identity_.granularity = ask_granularity();
    }
}

} // namespace allocsim::gpu
