#pragma once

#include "traces/recorders/calls.hpp"
#include "traces/recorders/hip/hip_calls.hpp"
#include "traces/recorders/loaded_libraries.hpp"

#include <dlfcn.h>

#include <atomic>

namespace allocsim::hip_calls {

/// The runtime's own function of a name that the recorder has taken.
template <class... Parameters>
class Original;

template <class... Parameters>
class Original<Error(Parameters...)> {
public:
    constexpr explicit Original(const char* name) : name_(name) {}

    Error operator()(Parameters... arguments) {
        void* function = function_;
        if (function == nullptr) {
            function_ = function = find();
        }
        // A program may find our name by `dlsym` when it has no HIP at all.
        return function != nullptr ? reinterpret_cast<Error (*)(Parameters...)>(function)(arguments...) : kNoDevice;
    }

private:
    [[nodiscard]] void* find() const {
        if (void* next = dlsym(RTLD_NEXT, name_)) {
            return next;
        }
        // What came in by `dlopen`, as Python's modules do, is not in the global scope.
        const raw_log::LibraryPath path = raw_log::loaded_library("/libamdhip64");
        void* library = path[0] != '\0' ? dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        return library != nullptr ? dlsym(library, name_) : nullptr;
    }

    const char* name_;
    std::atomic<void*> function_{nullptr};
};

namespace original {
#define ALLOCSIM_ORIGINAL(name, ...) inline constinit Original<Error(__VA_ARGS__)> name{#name};
// NOLINTBEGIN(readability-identifier-naming)
ALLOCSIM_FORWARDED_HIP_CALLS(ALLOCSIM_ORIGINAL)
ALLOCSIM_LATER_HIP_CALLS(ALLOCSIM_ORIGINAL)
ALLOCSIM_USED_HIP_CALLS(ALLOCSIM_ORIGINAL)
// NOLINTEND(readability-identifier-naming)
#undef ALLOCSIM_ORIGINAL
} // namespace original

/// An intercepted call, made before it is passed on. Calls that the runtime makes of itself meanwhile log nothing.
class Call {
public:
    using Record = raw_log::Record;
    using Kind = raw_log::Kind;

    Call() : is_logged_(depth++ == 0 && raw_log::is_wanted()), since_(raw_log::position()) {
        // Not afterwards: in most versions every call overwrites what `hipGetLastError` returns.
        int device = 0;
        if (is_logged_ && original::hipGetDevice(&device) == raw_log::kSuccess) {
            device_ = static_cast<std::uint16_t>(device);
        }
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { --depth; }

    void log(const Record& record) const {
        if (is_logged_) {
            raw_log::append(placed(record));
        }
    }

    // Each of the rest returns the call's result.

    template <class Forward>
    [[nodiscard]] Error log_before(const Record& record, Forward forward) const {
        if (!is_logged_ || (record.address == 0 && record.object == 0)) {
            return forward();
        }
        const std::uint64_t logged_at = raw_log::append(placed(record));
        const Error result = forward();
        raw_log::append_outcome(record.kind, logged_at, result);
        return result;
    }

    [[nodiscard]] Error log_success(Error result, const Record& record) const {
        if (result == raw_log::kSuccess) {
            log(record);
        }
        return result;
    }

    [[nodiscard]] Error log_request(Error result, Record record) const {
        record.kind = result == raw_log::kSuccess ? Kind::Alloc : Kind::Failure;
        record.address = result == raw_log::kSuccess ? record.address : raw_log::kUnknownBytes;
        if (record.size > 0 && (result == raw_log::kSuccess || result == raw_log::kOutOfMemory)) {
            log(record);
        }
        return result;
    }

private:
    [[nodiscard]] Record placed(Record record) const {
        record.context = device_; // A device has one context.
        record.device = raw_log::device_for(record, device_);
        record.since = since_;
        return record;
    }

    static inline thread_local int depth = 0;

    bool is_logged_;
    std::uint64_t since_;
    std::uint16_t device_ = raw_log::kUnknownDevice;
};

} // namespace allocsim::hip_calls
