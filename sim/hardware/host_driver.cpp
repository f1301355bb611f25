#include "sim/hardware/drivers.hpp"
#include "sim/hardware/host_stream.hpp"
#include "traces/io/file_handle.hpp"
#include "traces/support/errors.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <vector>

namespace allocsim {
namespace {

class PlainBuffer final : public HostBuffer {
public:
    explicit PlainBuffer(Bytes size) : bytes_(raw(size)) {}

    [[nodiscard]] std::span<std::byte> bytes() override { return bytes_; }

private:
    std::vector<std::byte> bytes_;
};

MemoryInfo read_meminfo() {
    std::ifstream file("/proc/meminfo");
    MemoryInfo info;
    std::string key;
    for (std::uint64_t kib = 0; file >> key >> kib; file.ignore(std::numeric_limits<int>::max(), '\n')) {
        if (key == "MemTotal:") {
            info.total = Bytes{kib * raw(1_KiB)};
        } else if (key == "MemAvailable:") {
            info.free = Bytes{kib * raw(1_KiB)};
            return info;
        }
    }
    throw MachineError("host: /proc/meminfo does not say how much memory is available");
}

/// A container may have less than the machine.
Bytes container_limit() {
    std::uint64_t limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? Bytes{limit} : Bytes{kMaxUint64};
}

/// The kernel gives a page only when it is first touched, so a large heap costs little.
class HostDriver final : public Driver {
public:
    [[nodiscard]] const DriverIdentity& identity() const override { return identity_; }

    [[nodiscard]] MemoryInfo memory() const override {
        const MemoryInfo machine = read_meminfo();
        return {std::min(machine.free, limit_), std::min(machine.total, limit_)};
    }

    std::optional<Address> allocate(Bytes size) override { return make_mapping(Address{}, size, kReadWrite); }
    void free(Address address, Bytes size) override { check("munmap", munmap(host_pointer(address), raw(size)) == 0); }

    std::optional<Address> reserve_addresses(Bytes size) override { return make_mapping(Address{}, size, PROT_NONE); }
    void release_addresses(Address address, Bytes size) override { free(address, size); }

    bool map(Address address, Bytes size) override {
        const bool is_mapped = mprotect(host_pointer(address), raw(size), kReadWrite) == 0;
        check("mprotect", is_mapped || errno == ENOMEM);
        return is_mapped;
    }

    void unmap(Address address, Bytes size) override {
        check("mmap", make_mapping(address, size, PROT_NONE).has_value());
    }

    std::unique_ptr<Stream> make_stream() override { return make_host_stream(); }
    std::unique_ptr<HostBuffer> make_host_buffer(Bytes size) override { return std::make_unique<PlainBuffer>(size); }
    std::unique_ptr<MemoryPool> make_pool(const PoolOptions& /*options*/) override { return nullptr; }

private:
    static constexpr int kReadWrite = PROT_READ | PROT_WRITE;

    static void check(const char* call, bool succeeded) {
        if (!succeeded) {
            throw MachineError(std::string("host: ") + call + " failed: " + last_error());
        }
    }

    /// Anywhere for address 0; else in place of what is there.
    static std::optional<Address> make_mapping(Address at, Bytes size, int protection) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at == Address{} ? 0 : MAP_FIXED);
        const void* start = mmap(host_pointer(at), raw(size), protection, flags, -1, 0);
        check("mmap", start != MAP_FAILED || errno == ENOMEM);
        return start == MAP_FAILED ? std::nullopt : std::optional{Address{reinterpret_cast<std::uintptr_t>(start)}};
    }

    DriverIdentity identity_{.backend = "host",
                             .device = "host memory",
                             .version = {},
                             .granularity = Bytes{static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE))}};
    Bytes limit_ = container_limit();
};

} // namespace

std::unique_ptr<Driver> open_host() { return std::make_unique<HostDriver>(); }

} // namespace allocsim
