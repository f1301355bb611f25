#include "sim/hardware/drivers/drivers.hpp"
#include "sim/hardware/drivers/host_memory.hpp"
#include "sim/hardware/drivers/host_stream.hpp"
#include "traces/base/errors.hpp"
#include "traces/io/file_handle.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <vector>

namespace allocsim {
namespace {

/// The kernel gives a page only when it is first touched, so a large heap costs little.
class HostDriver final : public Driver {
public:
    HostDriver() = default;
    HostDriver(const HostDriver&) = delete;
    HostDriver& operator=(const HostDriver&) = delete;
    ~HostDriver() override {
        // In order of address, so that this makes no holes either.
        std::vector<std::pair<Bytes, Address>> ranges(spare_.begin(), spare_.end());
        std::ranges::sort(ranges, {}, &std::pair<Bytes, Address>::second);
        for (const auto& [size, address] : ranges) {
            munmap(host_pointer(address), raw(size));
        }
    }

    [[nodiscard]] const DriverIdentity& identity() const override { return identity_; }

    [[nodiscard]] MemoryInfo memory() const override { return memory_.read(); }

    std::optional<Address> allocate(Bytes size) override {
        const auto spare = spare_.find(in_pages(size));
        return spare != spare_.end() ? spare_.extract(spare).mapped() : make_mapping(size, kReadWrite);
    }

    void free(Address address, Bytes size) override {
        if (size >= kLeastToUnmap) {
            release_addresses(address, size);
        } else {
            discard(address, size);
            spare_.emplace(in_pages(size), address);
        }
    }

    std::optional<Address> reserve_addresses(Bytes size) override { return make_mapping(size, PROT_NONE); }

    void release_addresses(Address address, Bytes size) override {
        check("munmap", munmap(host_pointer(address), raw(size)) == 0);
    }

    bool map(Address address, Bytes size) override {
        const bool is_mapped = mprotect(host_pointer(address), raw(size), kReadWrite) == 0;
        check("mprotect", is_mapped || errno == ENOMEM);
        return is_mapped;
    }

    void unmap(Address address, Bytes size) override {
        discard(address, size);
        check("mprotect", mprotect(host_pointer(address), raw(size), PROT_NONE) == 0);
    }

    std::unique_ptr<Stream> make_stream() override { return make_host_stream(); }
    HostBuffer make_host_buffer(Bytes size) override {
        const auto bytes = std::make_shared<std::vector<std::byte>>(raw(size));
        return {*bytes, bytes};
    }
    std::unique_ptr<MemoryPool> make_pool(const PoolOptions& /*options*/) override { return nullptr; }

private:
    static constexpr int kReadWrite = PROT_READ | PROT_WRITE;
    /// A process may have only some 65,000 mappings, so a smaller segment gives back its memory and leaves no hole.
    static constexpr Bytes kLeastToUnmap = 2_MiB;

    static void check(const char* call, bool succeeded) {
        if (!succeeded) {
            throw MachineError(std::string("host: ") + call + " failed: " + last_error());
        }
    }

    static void discard(Address address, Bytes size) {
        check("madvise", madvise(host_pointer(address), raw(size), MADV_DONTNEED) == 0);
    }

    [[nodiscard]] Bytes in_pages(Bytes size) const {
        return round_up(size, identity_.granularity.value_or(1_B)).value_or(size);
    }

    static std::optional<Address> make_mapping(Bytes size, int protection) {
        const void* start = mmap(nullptr, raw(size), protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        check("mmap", start != MAP_FAILED || errno == ENOMEM);
        return start == MAP_FAILED ? std::nullopt : std::optional{Address{reinterpret_cast<std::uintptr_t>(start)}};
    }

    DriverIdentity identity_{.backend = "host",
                             .device = "host memory",
                             .version = {},
                             .granularity = Bytes{static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE))}};
    HostMemory memory_;
    /// By size: the addresses of small segments that were freed.
    std::multimap<Bytes, Address> spare_;
};

} // namespace

std::unique_ptr<Driver> open_host() { return std::make_unique<HostDriver>(); }

} // namespace allocsim
