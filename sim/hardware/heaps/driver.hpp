#pragma once

#include "strategies/interface/stream_pool.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace allocsim {

// What CUDA, HIP and the host have in common. Lack of memory is an empty answer; any other failure is a MachineError.
// Destructors give back what they can, and never throw.

/// An in-order queue of work. All but the last two methods only enqueue.
class Stream {
public:
    virtual ~Stream() = default;

    /// The byte at address `a` becomes byte `a % 4` of the pattern.
    virtual void fill(Address start, Bytes size, std::uint32_t pattern) = 0;
    /// `into` lies in a HostBuffer.
    virtual void read(Address start, std::span<std::byte> into) = 0;
    /// Later work waits for all that `other` has been given so far.
    virtual void follow(Stream& other) = 0;
    /// The host waits for all work.
    virtual void finish() = 0;
    /// The same by polling, which a pool does not take as its cue to shrink.
    virtual void finish_unnoticed() = 0;
};

/// Host memory that a stream can copy into.
struct HostBuffer {
    std::span<std::byte> bytes;
    /// Keeps them valid.
    std::shared_ptr<void> storage;
};

class MemoryPool {
public:
    virtual ~MemoryPool() = default;

    virtual std::optional<Address> allocate(Bytes size, Stream& stream) = 0;
    virtual void free(Address address, Stream& stream) = 0;
    virtual void trim() = 0;
    /// What it holds from the device.
    [[nodiscard]] virtual Bytes reserved() const = 0;
};

struct DriverIdentity {
    /// As `--backend` takes it: `cuda:0`, `host`.
    std::string backend;
    std::string device;
    /// Empty for the host.
    std::string version;
    bool is_gpu = false;
    bool has_pools = false;
    /// Mapped addresses and sizes are multiples of this. Empty if the device cannot map.
    std::optional<Bytes> granularity{};

    /// What is mapped at a time. A GPU needs a call for each, and AMD's would allow 4 KiB.
    [[nodiscard]] std::optional<Bytes> page() const {
        return granularity && is_gpu ? round_up(2_MiB, *granularity) : granularity;
    }
};

struct MemoryInfo {
    Bytes free;
    Bytes total;
};

/// For the thread that opened it. It must outlive all that it makes.
class Driver {
public:
    virtual ~Driver() = default;

    [[nodiscard]] virtual const DriverIdentity& identity() const = 0;
    /// Other processes count in it too.
    [[nodiscard]] virtual MemoryInfo memory() const = 0;

    virtual std::optional<Address> allocate(Bytes size) = 0;
    /// No stream may still have work on these bytes; nor for `unmap`.
    virtual void free(Address address, Bytes size) = 0;

    // These take whole pages.
    virtual std::optional<Address> reserve_addresses(Bytes size) = 0;
    /// Also unmaps whatever is left in them.
    virtual void release_addresses(Address address, Bytes size) = 0;
    /// All or nothing.
    virtual bool map(Address address, Bytes size) = 0;
    virtual void unmap(Address address, Bytes size) = 0;

    virtual std::unique_ptr<Stream> make_stream() = 0;
    virtual HostBuffer make_host_buffer(Bytes size) = 0;
    /// Null for the host.
    virtual std::unique_ptr<MemoryPool> make_pool(const PoolOptions& options) = 0;
};

} // namespace allocsim
