#include "sim/hardware/drivers/drivers.hpp"
#include "sim/hardware/drivers/gpu_device.hpp"
#include "sim/hardware/drivers/gpu_streams.hpp"
#include "sim/hardware/heaps/cleanup.hpp"
#include "traces/base/errors.hpp"

#include <map>

namespace allocsim {
namespace gpu {
namespace {

class GpuDriver final : public Driver {
public:
    GpuDriver(Vendor vendor, int ordinal) : api_(vendor, ordinal), device_(api_, ordinal) {}

    [[nodiscard]] const DriverIdentity& identity() const override { return device_.identity(); }

    [[nodiscard]] MemoryInfo memory() const override {
        std::size_t free = 0;
        std::size_t total = 0;
        api_.call(api_.memory_info, &free, &total);
        return {Bytes{free}, Bytes{total}};
    }

    std::optional<Address> allocate(Bytes size) override {
        Address address{};
        return api_.succeeds(kOutOfMemory, api_.allocate, &address, raw(size)) ? std::optional{address} : std::nullopt;
    }

    void free(Address address, Bytes /*size*/) override { api_.call(api_.free, address); }

    std::optional<Address> reserve_addresses(Bytes size) override {
        Address address{};
        return api_.succeeds(kOutOfMemory, api_.reserve_addresses, &address, raw(size), 0, Address{}, 0)
                   ? std::optional{address}
                   : std::nullopt;
    }

    void release_addresses(Address address, Bytes size) override {
        unmap(address, size);
        api_.call(api_.free_addresses, address, raw(size));
    }

    bool map(Address address, Bytes size) override {
        Undo undo([&] { unmap(address, size); });
        for (Address at = address; at < address + size; at = at + page_size()) {
            if (!map_page(at)) {
                return false;
            }
        }
        const Access access{device_.location()};
        if (!api_.succeeds(kOutOfMemory, api_.set_access, address, raw(size), &access, 1)) {
            return false;
        }
        undo.dismiss();
        return true;
    }

    void unmap(Address address, Bytes size) override {
        for (auto at = pages_.lower_bound(address); at != pages_.end() && at->first < address + size;
             at = pages_.erase(at)) {
            if (at->second.is_mapped) {
                api_.call(api_.unmap, at->first, raw(page_size()));
                at->second.is_mapped = false;
            }
            api_.call(api_.page_release, at->second.handle);
        }
    }

    std::unique_ptr<Stream> make_stream() override { return make_gpu_stream(api_); }
    HostBuffer make_host_buffer(Bytes size) override { return make_pinned_buffer(api_, size); }

    std::unique_ptr<MemoryPool> make_pool(const PoolOptions& options) override {
        if (!identity().has_pools) {
            throw MachineError(api_.backend() + " has no stream-ordered pools, which driver-pool needs");
        }
        return make_gpu_pool(api_, device_.location(), options);
    }

private:
    struct Page {
        PageHandle handle{};
        bool is_mapped = false;
    };

    /// Part of a mapping cannot be unmapped, so each page is a mapping of its own.
    [[nodiscard]] Bytes page_size() const { return identity().page().value_or(2_MiB); }

    bool map_page(Address address) {
        PageHandle handle{};
        if (!api_.succeeds(kOutOfMemory, api_.page_create, &handle, raw(page_size()), device_.page_properties(), 0)) {
            return false;
        }
        Page& page = pages_[address] = {handle};
        page.is_mapped = api_.succeeds(kOutOfMemory, api_.map, address, raw(page_size()), 0, handle, 0);
        return page.is_mapped;
    }

    Api api_;
    CurrentDevice device_;
    std::map<Address, Page> pages_;
};

} // namespace
} // namespace gpu

std::unique_ptr<Driver> open_cuda(int ordinal) { return std::make_unique<gpu::GpuDriver>(gpu::Vendor::Cuda, ordinal); }

std::unique_ptr<Driver> open_hip(int ordinal) { return std::make_unique<gpu::GpuDriver>(gpu::Vendor::Hip, ordinal); }

} // namespace allocsim
