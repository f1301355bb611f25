#pragma once

#include "sim/hardware/drivers/gpu_abi.hpp"

#include <string>

namespace allocsim::gpu {

enum class Vendor : std::uint8_t { Cuda, Hip };

template <class Result, class... Parameters>
struct Symbol {
    const char* name = "";
    /// Null if the library lacks it, which matters only to one who calls it.
    Result (*function)(Parameters...) = nullptr;
};

/// A vendor's library. It is never unloaded, since drivers keep threads of their own.
class Api {
public:
    /// Throws MachineError.
    Api(Vendor vendor, int ordinal);

    [[nodiscard]] Vendor vendor() const { return vendor_; }
    /// As `--backend` takes it.
    [[nodiscard]] const std::string& backend() const { return backend_; }
    [[nodiscard]] std::string error_name(int status) const;

    /// The call's status, whatever it is.
    template <class... Parameters>
    [[nodiscard]] int status_of(const Symbol<int, Parameters...>& symbol,
                                std::type_identity_t<Parameters>... arguments) const {
        if (symbol.function == nullptr) {
            lacks(symbol.name);
        }
        return symbol.function(arguments...);
    }

    /// False if the call answers `allowed`. Throws MachineError for any other failure.
    template <class... Parameters>
    [[nodiscard]] bool succeeds(int allowed, const Symbol<int, Parameters...>& symbol,
                                std::type_identity_t<Parameters>... arguments) const {
        const int status = status_of(symbol, arguments...);
        if (status != kSuccess && status != allowed) {
            fail(symbol.name, status);
        }
        return status == kSuccess;
    }

    template <class... Parameters>
    void call(const Symbol<int, Parameters...>& symbol, std::type_identity_t<Parameters>... arguments) const {
        static_cast<void>(succeeds(kSuccess, symbol, arguments...));
    }

    /// For destructors.
    template <class... Parameters>
    void call_regardless(const Symbol<int, Parameters...>& symbol,
                         std::type_identity_t<Parameters>... arguments) const noexcept {
        if (symbol.function != nullptr) {
            symbol.function(arguments...);
        }
    }

#define ALLOCSIM_SHARED_MEMBER(name, cuda, hip, ...) Symbol<int, __VA_ARGS__> name;
#define ALLOCSIM_OWN_MEMBER(name, symbol, ...) Symbol<__VA_ARGS__> name;
    ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_SHARED_MEMBER)
    ALLOCSIM_CUDA_ONLY_CALLS(ALLOCSIM_OWN_MEMBER)
    ALLOCSIM_HIP_ONLY_CALLS(ALLOCSIM_OWN_MEMBER)
#undef ALLOCSIM_SHARED_MEMBER
#undef ALLOCSIM_OWN_MEMBER

private:
    [[noreturn]] void lacks(const char* symbol) const;
    [[noreturn]] void fail(const char* symbol, int status) const;

    Vendor vendor_;
    std::string backend_;
};

} // namespace allocsim::gpu
