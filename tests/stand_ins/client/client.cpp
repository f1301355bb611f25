// Uses or misuses the CUDA stand-in in the way that its argument names, and prints what it sees.

#include <cupti.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>

namespace {

constexpr std::size_t kMiB = 1U << 20U;
constexpr CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};

void must(CUresult result) {
    if (result != CUDA_SUCCESS) {
        std::printf("error %d", result);
        std::fflush(stdout);
        std::_Exit(1);
    }
}

/// A context with two streams, an event and a pinned word.
struct Client {
    Client() {
        CUcontext context = nullptr;
        must(cuInit(0));
        must(cuDevicePrimaryCtxRetain(&context, 0));
        must(cuCtxSetCurrent(context));
        must(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
        must(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
        must(cuEventCreate(&event, 0));
        must(cuMemHostAlloc(&pinned, 4, 0));
    }
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client() {
        must(cuMemFreeHost(pinned));
        must(cuEventDestroy(event));
        must(cuStreamDestroy(second));
        must(cuStreamDestroy(first));
        must(cuDevicePrimaryCtxRelease(0));
    }

    void print_word(CUdeviceptr address, CUstream stream) const {
        must(cuMemcpyDtoHAsync(pinned, address, 4, stream));
        must(cuStreamSynchronize(stream));
        std::printf("%u ", *static_cast<unsigned*>(pinned));
    }

    CUstream first = nullptr;
    CUstream second = nullptr;
    CUevent event = nullptr;
    void* pinned = nullptr;
};

CUdeviceptr allocate() {
    CUdeviceptr address = 0;
    must(cuMemAlloc(&address, 100));
    return address;
}

void print_mebibytes_in_use() {
    std::size_t free = 0;
    std::size_t total = 0;
    must(cuMemGetInfo(&free, &total));
    std::printf("%zu ", (total - free) / kMiB);
}

void map(std::size_t offset, bool sets_access, std::size_t unmapped) {
    const Client client;
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = kDevice;
    const CUmemAccessDesc access{kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr base = 0;
    CUmemGenericAllocationHandle handle = 0;
    must(cuMemAddressReserve(&base, kMiB * kMiB, 0, 0, 0));
    must(cuMemCreate(&handle, 4 * kMiB, &properties, 0));
    must(cuMemMap(base + offset, 4 * kMiB, 0, handle, 0));
    must(cuMemRelease(handle));
    if (sets_access) {
        must(cuMemSetAccess(base + offset, 4 * kMiB, &access, 1));
    }
    must(cuMemsetD32Async(base + offset, 7, kMiB, client.first));
    client.print_word(base + offset + 4 * kMiB - 4, client.first);
    print_mebibytes_in_use();
    must(cuMemUnmap(base + offset, unmapped));
    print_mebibytes_in_use();
    must(cuMemAddressFree(base, kMiB * kMiB));
}

void run_lazily() {
    const Client client;
    const CUdeviceptr address = allocate();
    must(cuMemsetD32Async(address, 1, 1, client.first));
    must(cuEventRecord(client.event, client.first));
    must(cuMemsetD32Async(address, 2, 1, client.first));
    client.print_word(address, client.second);
    must(cuStreamWaitEvent(client.second, client.event, 0));
    client.print_word(address, client.second);
    must(cuEventRecord(client.event, client.first));
    std::printf("%d ", cuEventQuery(client.event));
    std::printf("%d ", cuEventQuery(client.event));
    client.print_word(address, client.second);
    must(cuMemFree(address));
}

void reuse_from_pool() {
    const Client client;
    CUdeviceptr original = 0;
    must(cuMemAllocAsync(&original, 32 * kMiB, client.first));
    must(cuMemFreeAsync(original, client.first));
    const auto try_on = [&](CUstream stream) {
        CUdeviceptr address = 0;
        must(cuMemAllocAsync(&address, 32 * kMiB, stream));
        must(cuMemFreeAsync(address, stream));
        std::printf("%s ", address == original ? "reused" : "other");
    };
    try_on(client.first);
    try_on(client.second);
    must(cuEventRecord(client.event, client.first));
    must(cuStreamWaitEvent(client.second, client.event, 0));
    try_on(client.second);
    print_mebibytes_in_use();
    must(cuCtxSynchronize());
    print_mebibytes_in_use();
}

void print_callback(void* /*user_data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* raw) {
    const auto& data = *static_cast<const CUpti_CallbackData*>(raw);
    const auto& parameters = *static_cast<const cuMemAlloc_v2_params*>(data.functionParams);
    std::printf("%s %zu %s ", data.functionName, parameters.bytesize, *parameters.dptr == 0 ? "unset" : "set");
}

void subscribe() {
    const Client client;
    CUpti_SubscriberHandle subscriber = nullptr;
    cuptiSubscribe(&subscriber, print_callback, nullptr);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2);
    must(cuMemFree(allocate()));
}

void free_too_early() {
    const Client client;
    const CUdeviceptr address = allocate();
    must(cuMemsetD8Async(address, 1, 100, client.first));
    must(cuMemFree(address));
}

} // namespace

int main(int count, char** arguments) {
    const std::map<std::string_view, void (*)()> scenes{
        {"map", [] { map(2 * kMiB, true, 4 * kMiB); }},
        {"lazy", run_lazily},
        {"pool", reuse_from_pool},
        {"subscribe", subscribe},
        {"no-init", [] { allocate(); }},
        {"other-thread",
         [] {
             const Client client;
             std::thread(allocate).join();
         }},
        {"unaligned", [] { map(4096, true, 4 * kMiB); }},
        {"no-access", [] { map(0, false, 4 * kMiB); }},
        {"partial-unmap", [] { map(0, true, 2 * kMiB); }},
        {"early-free", free_too_early},
        {"leak",
         [] {
             const Client client;
             allocate();
         }},
        {"no-release",
         [] {
             const Client client;
             std::exit(0);
         }},
    };
    scenes.at(count == 2 ? arguments[1] : "")();
}
