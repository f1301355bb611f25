#pragma once

#include "tests/stand_ins/core/pool.hpp"
#include "tests/stand_ins/core/settings.hpp"

#include <bit>
#include <mutex>

namespace stand_in {

template <class Opaque>
Handle handle_of(Opaque opaque) {
    return std::bit_cast<Handle>(opaque);
}

/// Hands out, as the vendor's type, the handle or address that `make` writes. A failure leaves `result` alone.
template <class Opaque, class Make>
Status give_made(Opaque* result, Make make) {
    Handle made = 0;
    const Status status = make(&made);
    return status == kSuccess ? give(result, std::bit_cast<Opaque>(made)) : status;
}

/// The simulated machine behind a vendor's calls. All of it is to be used inside `call`.
class Gpu {
public:
    /// Runs one call of the driver under the lock, with the failures, signals and log that the settings ask for.
    static Status call(const char* symbol, const std::function<Status(Gpu&)>& body);
    static void check_at_exit();

    [[nodiscard]] bool has_device(int device) const { return device >= 0 && device < settings.devices; }
    Status give_name(int device, char* name, int length) const;
    Status give_memory_info(int device, Size* free, Size* total);

    Status allocate_pitched(int device, Size width, Size height, Address* result, Size* pitch);
    /// Takes plain memory, and memory from a pool.
    Status free(Address address);

    Status fill(Stream& stream, Address address, std::uint32_t value, Size width, Size count);
    Status copy_to_host(Stream& stream, void* target, Address source, Size size);
    /// The target need not be pinned.
    Status copy_and_wait(Stream& stream, void* target, Address source, Size size);

    Status synchronise(Stream& stream);
    Status synchronise_event(Handle event);
    Status synchronise_device(int device);

    Status create_pool(int device, Handle* result);
    Status destroy_pool(Handle handle);
    Pool& pool(Handle handle) { return known(pools_, handle, "unknown or destroyed pool"); }
    Handle default_pool_handle(int device) { return default_pool_handle(kDeviceLocation, device); }
    /// For a location as both vendors give it. The pools of the host, and of no place, draw on device 0.
    Handle default_pool_handle(int location_type, int id);
    Pool& default_pool(int device) { return pool(default_pool_handle(device)); }
    Status free_async(Address address, Stream& stream) { return pool_of(address).free(address, &stream); }

    void check_leaks() const;

    const Settings settings;
    Memory memory{settings.devices, settings.memory};
    Streams streams;
    /// For each device whose primary context is retained, how often.
    std::map<int, int> contexts;

private:
    static constexpr int kDeviceLocation = 1;

    Gpu();
    static Gpu& instance();

    Pool& pool_of(Address address);
    Status settle_pools();
    [[nodiscard]] std::vector<std::pair<const char*, std::size_t>> outstanding() const;
    void log(const char* symbol, Status status) const;

    std::mutex mutex_;
    std::map<std::string_view, std::uint64_t> call_counts_;
    std::map<Handle, Pool> pools_;
    /// By location.
    std::map<std::pair<int, int>, Handle> default_pools_;
    int process_;
    int log_ = -1;
};

} // namespace stand_in
