#include "tests/stand_ins/core/gpu.hpp"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace stand_in {
namespace {

/// Runs after the program's own static destructors, which may still give things back.
[[gnu::destructor]] void on_process_exit() { Gpu::check_at_exit(); }

void repeat(std::byte* bytes, Size size, std::uint32_t value, Size width) {
    std::memcpy(bytes, &value, width);
    for (Size done = width; done < size; done *= 2) {
        std::memcpy(bytes + done, bytes, std::min(done, size - done));
    }
}

} // namespace

Gpu::Gpu() : process_(getpid()) {
    if (!settings.log.empty()) {
        log_ = open(settings.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
        require(log_ >= 0, "STAND_IN_LOG cannot be written");
    }
}

Gpu& Gpu::instance() {
    static Gpu* const gpu = new Gpu;
    return *gpu;
}

Status Gpu::call(const char* symbol, const std::function<Status(Gpu&)>& body) {
    blame(symbol);
    Gpu& gpu = instance();
    std::unique_lock lock(gpu.mutex_);
    const std::uint64_t nth = ++gpu.call_counts_[symbol];
    if (const auto signal = gpu.settings.signals.value_for(symbol, nth)) {
        // The handler may call the driver.
        lock.unlock();
        std::raise(*signal);
        lock.lock();
    }
    const auto failure = gpu.settings.failures.value_for(symbol, nth);
    const Status status = failure ? *failure : body(gpu);
    gpu.log(symbol, status);
    return status;
}

void Gpu::check_at_exit() {
    blame("exit");
    Gpu& gpu = instance();
    // A forked child owns nothing of what it inherits.
    if (gpu.process_ == getpid()) {
        const std::scoped_lock lock(gpu.mutex_);
        gpu.check_leaks();
    }
}

Status Gpu::give_name(int device, char* name, int length) const {
    require(name != nullptr && length > 0, "there is no room for the name");
    if (!has_device(device)) {
        return kInvalidDevice;
    }
    std::snprintf(name, static_cast<std::size_t>(length), "Stand-in GPU %d", device);
    return kSuccess;
}

Status Gpu::give_memory_info(int device, Size* free, Size* total) {
    give(free, memory.free_bytes(device));
    return give(total, settings.memory);
}

Status Gpu::allocate_pitched(int device, Size width, Size height, Address* result, Size* pitch) {
    Size size = 0;
    if (width > settings.memory || __builtin_mul_overflow(round_up(width, 512), height, &size)) {
        return kOutOfMemory;
    }
    const Status status = memory.allocate(device, size, result);
    return status == kSuccess ? give(pitch, round_up(width, 512)) : status;
}

Status Gpu::free(Address address) {
    if (address == 0) {
        return kSuccess;
    }
    return memory.starts(address, Region::Kind::Pooled) ? pool_of(address).free(address, nullptr)
                                                        : memory.free(address);
}

Status Gpu::fill(Stream& stream, Address address, std::uint32_t value, Size width, Size count) {
    require(address % width == 0, "the address is not aligned to the width of the value");
    require(count <= SIZE_MAX / width, "the count is too large");
    streams.enqueue(stream, [=, pieces = memory.claim(address, count * width, Access::ReadWrite)] {
        for (const Piece& piece : pieces) {
            repeat(piece.use(), piece.size, value, width);
        }
    });
    return kSuccess;
}

Status Gpu::copy_to_host(Stream& stream, void* target, Address source, Size size) {
    if (size != 0) {
        streams.enqueue(stream,
                        [host = memory.claim_pinned(target, size), pieces = memory.claim(source, size, Access::Read)] {
                            std::byte* next = host.use();
                            for (const Piece& piece : pieces) {
                                std::memcpy(next, piece.use(), piece.size);
                                next += piece.size;
                            }
                        });
    }
    return kSuccess;
}

Status Gpu::copy_and_wait(Stream& stream, void* target, Address source, Size size) {
    streams.enqueue(stream, [target, pieces = memory.claim(source, size, Access::Read)] {
        auto* next = static_cast<std::byte*>(target);
        for (const Piece& piece : pieces) {
            std::memcpy(next, piece.use(), piece.size);
            next += piece.size;
        }
    });
    return synchronise(stream);
}

Status Gpu::synchronise(Stream& stream) {
    streams.synchronise(stream);
    return settle_pools();
}

Status Gpu::synchronise_event(Handle event) {
    streams.synchronise_event(event);
    return settle_pools();
}

Status Gpu::synchronise_device(int device) {
    streams.synchronise_device(device);
    return settle_pools();
}

Status Gpu::create_pool(int device, Handle* result) {
    return give(result, pools_.try_emplace(new_handle(), memory, streams, device).first->first);
}

Status Gpu::destroy_pool(Handle handle) {
    pool(handle).close();
    pools_.erase(handle);
    return kSuccess;
}

Handle Gpu::default_pool_handle(int location_type, int id) {
    const auto [entry, is_new] = default_pools_.try_emplace({location_type, id});
    if (is_new) {
        create_pool(location_type == kDeviceLocation ? id : 0, &entry->second);
    }
    return entry->second;
}

void Gpu::check_leaks() const {
    std::string leaks;
    for (const auto& [kind, count] : outstanding()) {
        if (count != 0) {
            leaks += (leaks.empty() ? "leaked " : ", ") + std::string(kind) + ": " + std::to_string(count);
        }
    }
    require(leaks.empty() || settings.allows_leaks, leaks);
}

Pool& Gpu::pool_of(Address address) {
    for (auto& [handle, candidate] : pools_) {
        if (candidate.owns(address)) {
            return candidate;
        }
    }
    misuse("the address is not from a pool");
}

Status Gpu::settle_pools() {
    for (auto& [handle, each] : pools_) {
        each.after_synchronisation();
    }
    return kSuccess;
}

std::vector<std::pair<const char*, std::size_t>> Gpu::outstanding() const {
    return {{"allocations and mappings", memory.region_count()},
            {"memory handles", memory.handle_count()},
            {"reservations", memory.reservation_count()},
            {"pinned allocations", memory.pinned_count()},
            {"streams", streams.stream_count()},
            {"events", streams.event_count()},
            {"pools", pools_.size() - default_pools_.size()},
            {"retained contexts", contexts.size()}};
}

void Gpu::log(const char* symbol, Status status) const {
    if (log_ >= 0) {
        std::size_t objects = 0;
        for (const auto& [kind, count] : outstanding()) {
            objects += count;
        }
        dprintf(log_, "%s %d %zu\n", symbol, status, objects);
    }
}

} // namespace stand_in
