#include "sim/hardware/drivers/gpu_api.hpp"

#include "traces/base/errors.hpp"
#include "traces/base/text.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <vector>

namespace allocsim::gpu {
namespace {

/// Best first.
std::vector<std::string> library_names(Vendor vendor) {
    if (vendor == Vendor::Cuda) {
        return {"libcuda.so.1"}; // The name without a number may be a stub for linking.
    }
    // The loader cannot list its libraries, so each version is asked for.
    std::vector<std::string> names;
    for (int version = 99; version >= 5; --version) {
        names.push_back(fmt::format("libamdhip64.so.{}", version));
    }
    names.emplace_back("libamdhip64.so");
    return names;
}

void* load_library(Vendor vendor) {
    const bool is_cuda = vendor == Vendor::Cuda;
    const char* const owner = is_cuda ? "NVIDIA's driver" : "AMD's HIP runtime";
    std::string obstacle;
    for (const std::string& name : library_names(vendor)) {
        if (void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
            return library;
        }
        // The message starts with the bare name only if no such file was found.
        if (const std::string_view error = dlerror(); obstacle.empty() && !error.starts_with(name)) {
            obstacle = printable(error);
        }
    }
    if (!obstacle.empty()) {
        throw MachineError(fmt::format("{} is there but does not load ({})", owner, obstacle));
    }
    throw MachineError(fmt::format("{} ({}) is not installed here, or is not on LD_LIBRARY_PATH", owner,
                                   is_cuda ? "libcuda.so.1" : "libamdhip64, version 5 or later"));
}

template <class Result, class... Parameters>
void bind_symbol(void* library, const char* name, Symbol<Result, Parameters...>& symbol) {
    // A preloaded tool, such as our recorder, comes first, as it would for a program that was linked.
    void* const own = dlsym(library, name);
    void* const preloaded = own != nullptr ? dlsym(RTLD_DEFAULT, name) : nullptr;
    symbol = {name, reinterpret_cast<Result (*)(Parameters...)>(preloaded != nullptr ? preloaded : own)};
}

} // namespace

Api::Api(Vendor vendor, int ordinal)
    : vendor_(vendor), backend_(fmt::format("{}:{}", vendor == Vendor::Cuda ? "cuda" : "hip", ordinal)) {
    void* const library = load_library(vendor);
#define ALLOCSIM_BIND_CUDA(name, cuda, ...) bind_symbol(library, #cuda, name);
#define ALLOCSIM_BIND_HIP(name, cuda, hip, ...) bind_symbol(library, #hip, name);
#define ALLOCSIM_BIND_OWN(name, symbol, ...) bind_symbol(library, #symbol, name);
    if (vendor == Vendor::Cuda) {
        ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_BIND_CUDA)
        ALLOCSIM_CUDA_ONLY_CALLS(ALLOCSIM_BIND_OWN)
    } else {
        ALLOCSIM_SHARED_GPU_CALLS(ALLOCSIM_BIND_HIP)
        ALLOCSIM_HIP_ONLY_CALLS(ALLOCSIM_BIND_OWN)
    }
#undef ALLOCSIM_BIND_CUDA
#undef ALLOCSIM_BIND_HIP
#undef ALLOCSIM_BIND_OWN
}

std::string Api::error_name(int status) const {
    const char* name = nullptr;
    if (hip_error_name.function != nullptr) {
        name = hip_error_name.function(status);
    } else {
        call_regardless(cuda_error_name, status, &name);
    }
    return name != nullptr ? fmt::format("error {} ({})", status, printable(name)) : fmt::format("error {}", status);
}

void Api::lacks(const char* symbol) const {
    throw MachineError(fmt::format("{}: the driver is too old, since it lacks {}", backend_, symbol));
}

void Api::fail(const char* symbol, int status) const {
    throw MachineError(fmt::format("{}: {} failed with {}", backend_, symbol, error_name(status)));
}

} // namespace allocsim::gpu
