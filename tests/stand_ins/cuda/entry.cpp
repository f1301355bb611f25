#include "tests/stand_ins/cuda/entry.hpp"

#include "tests/stand_ins/cuda/observer.hpp"

#include <atomic>
#include <cstdlib>
#include <dlfcn.h>

namespace stand_in::cuda {
namespace {

std::atomic<StandInObserver> current_observer = nullptr;
std::atomic<std::uint32_t> last_correlation = 0;
bool is_initialised = false;

Status admit(const Gpu& gpu, Needs needs) {
    if (needs == Needs::Nothing) {
        return kSuccess;
    }
    require(is_initialised, "called before cuInit");
    if (gpu.settings.devices == 0) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    require(needs == Needs::Init || gpu.contexts.contains(current_device()), "this thread has no current context");
    const bool is_lacking = (needs == Needs::Pools && !gpu.settings.has_pools) ||
                            (needs == Needs::VirtualMemory && !gpu.settings.has_virtual_memory);
    return is_lacking ? kNotSupported : kSuccess;
}

} // namespace

CUresult enter(const Entry& entry, Needs needs, const std::function<Status(Gpu&)>& body) {
    CUresult result = CUDA_ERROR_UNKNOWN;
    std::uint64_t correlation_data = 0;
    CUpti_CallbackData data{};
    data.functionName = entry.symbol;
    data.functionParams = entry.parameters;
    data.functionReturnValue = &result;
    data.correlationData = &correlation_data;
    data.correlationId = ++last_correlation;
    const auto report = [&, observer = current_observer.load()](CUpti_ApiCallbackSite site) {
        if (observer != nullptr) {
            data.callbackSite = site;
            data.context = context_of(current_device());
            data.contextUid = static_cast<std::uint32_t>(current_device() + 1);
            observer(CUPTI_CB_DOMAIN_DRIVER_API, entry.callback, &data);
        }
    };

    report(CUPTI_API_ENTER);
    result = static_cast<CUresult>(Gpu::call(entry.symbol, [&](Gpu& gpu) {
        const Status status = admit(gpu, needs);
        return status == kSuccess ? body(gpu) : status;
    }));
    report(CUPTI_API_EXIT);
    return result;
}

void announce_end_of(CUcontext context) {
    CUpti_ResourceData data{};
    data.context = context;
    if (const StandInObserver observer = current_observer) {
        observer(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &data);
    }
}

Status initialise(const Gpu& gpu) {
    is_initialised = true;
    return gpu.settings.devices == 0 ? kNoDevice : kSuccess;
}

void inject() {
    // Other threads wait until the library is ready, but it may call cuInit itself.
    static std::recursive_mutex mutex;
    static bool has_begun = false;
    const std::scoped_lock lock(mutex);
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    if (has_begun || path == nullptr || *path == '\0') {
        return;
    }
    has_begun = true;
    void* library = dlopen(path, RTLD_NOW);
    void* function = library == nullptr ? nullptr : dlsym(library, "InitializeInjection");
    if (function == nullptr) {
        misuse(dlerror());
    }
    std::bit_cast<int (*)()>(function)();
}

int& current_device() {
    static thread_local int device = -1;
    return device;
}

CUcontext context_of(int device) { return std::bit_cast<CUcontext>(static_cast<Handle>(device + 1) << 8U); }

} // namespace stand_in::cuda

void stand_in_observe(StandInObserver observer) { stand_in::cuda::current_observer = observer; }
