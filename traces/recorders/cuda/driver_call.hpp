#pragma once

#include "traces/recorders/calls.hpp"
#include "traces/recorders/cuda/cupti_library.hpp"

#include <dlfcn.h>

namespace allocsim::raw_log {

static_assert(CUDA_SUCCESS == kSuccess && CUDA_ERROR_OUT_OF_MEMORY == kOutOfMemory);
static_assert(CU_STREAM_NON_BLOCKING == kNonBlockingFlag && CU_EVENT_RECORD_EXTERNAL == kExternalEventFlag);
static_assert(CU_MEM_LOCATION_TYPE_INVALID == kNoLocation && CU_MEM_LOCATION_TYPE_DEVICE == kDeviceLocation);

/// A call of the driver, as CUPTI shows it twice: on entry and on exit.
class DriverCall {
public:
    DriverCall(const Cupti& cupti, const CUpti_CallbackData& data, NullStream null_stream)
        : cupti_(cupti), data_(data), null_stream_(null_stream) {}

    template <class Arguments>
    [[nodiscard]] const Arguments& arguments() const {
        return *static_cast<const Arguments*>(data_.functionParams);
    }

    [[nodiscard]] std::uint64_t stream(CUstream handle) const { return stream_bits(handle, null_stream_); }
    [[nodiscard]] bool has_returned() const { return data_.callbackSite == CUPTI_API_EXIT; }
    [[nodiscard]] bool has_succeeded() const { return has_returned() && result() == CUDA_SUCCESS; }

    /// What the call wrote there, or 0 unless it has succeeded.
    template <class Value>
    [[nodiscard]] std::uint64_t output(const Value* place) const {
        return has_succeeded() && place != nullptr ? bits(*place) : 0;
    }

    void log(const Record& record) const { append(placed(record)); }

    void log_before(const Record& record) const {
        if (has_returned()) {
            append_outcome(record.kind, *data_.correlationData, result());
        } else {
            *data_.correlationData = append(placed(record));
        }
    }

    void log_success(Record record) const {
        if (!has_returned()) {
            *data_.correlationData = position();
        } else if (has_succeeded()) {
            record.since = *data_.correlationData;
            log(record);
        }
    }

    void log_request(Record record) const {
        if (has_succeeded() && record.size > 0) {
            record.kind = Kind::Alloc;
            log(record);
        } else if (has_returned() && result() == CUDA_ERROR_OUT_OF_MEMORY) {
            record = placed(record);
            record.kind = Kind::Failure;
            record.address = record.device == current_device() ? free_bytes() : kUnknownBytes;
            append(record);
        }
    }

private:
    [[nodiscard]] CUresult result() const { return *static_cast<const CUresult*>(data_.functionReturnValue); }

    [[nodiscard]] std::uint16_t current_device() const {
        std::uint32_t device = 0;
        const bool is_known = data_.context != nullptr && cupti_.device_of(data_.context, &device) == CUPTI_SUCCESS;
        return is_known ? static_cast<std::uint16_t>(device) : kUnknownDevice;
    }

    [[nodiscard]] Record placed(Record record) const {
        record.context = record.context != 0 ? record.context : bits(data_.context);
        record.device = device_for(record, current_device());
        return record;
    }

    static std::uint64_t free_bytes() {
        void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        const auto ask = reinterpret_cast<decltype(&cuMemGetInfo_v2)>(
            driver != nullptr ? dlsym(driver, "cuMemGetInfo_v2") : nullptr);
        std::size_t available = 0;
        std::size_t total = 0;
        return ask != nullptr && ask(&available, &total) == CUDA_SUCCESS ? available : kUnknownBytes;
    }

    const Cupti& cupti_;
    const CUpti_CallbackData& data_;
    NullStream null_stream_;
};

} // namespace allocsim::raw_log
