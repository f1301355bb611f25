#include "sim/hardware/drivers/gpu_streams.hpp"

#include "sim/hardware/heaps/cleanup.hpp"
#include "sim/hardware/heaps/pattern.hpp"

#include <thread>

namespace allocsim::gpu {
namespace {

/// One event serves it throughout, since a wait takes the event as it is at the time of the call.
class GpuStream final : public Stream {
public:
    explicit GpuStream(const Api& api) : api_(api) {
        api.call(api.stream_create, &stream_, kNonBlockingStream);
        Undo undo([this] { api_.call(api_.stream_destroy, stream_); });
        api.call(api.event_create, &event_, kEventWithoutTiming);
        undo.dismiss();
    }
    GpuStream(const GpuStream&) = delete;
    GpuStream& operator=(const GpuStream&) = delete;
    ~GpuStream() override {
        api_.call_regardless(api_.stream_synchronize, stream_);
        api_.call_regardless(api_.event_destroy, event_);
        api_.call_regardless(api_.stream_destroy, stream_);
    }

    [[nodiscard]] StreamHandle handle() const { return stream_; }

    void fill(Address start, Bytes size, std::uint32_t pattern) override {
        constexpr Bytes kWord{sizeof pattern};
        for (Address at = start; at < start + size;) {
            const Bytes words = is_multiple(at, kWord) ? round_down(start + size - at, kWord) : 0_B;
            if (words > 0_B) {
                api_.call(api_.set_words, at, pattern, raw(words) / raw(kWord), stream_);
            } else {
                api_.call(api_.set_bytes, at, pattern_byte(pattern, at), 1, stream_);
            }
            at = at + std::max(words, 1_B);
        }
    }

    void read(Address start, std::span<std::byte> into) override {
        api_.call(api_.copy_to_host, into.data(), start, into.size(), stream_);
    }

    void follow(Stream& other) override {
        api_.call(api_.stream_wait, stream_, dynamic_cast<GpuStream&>(other).record(), 0);
    }

    void finish() override { api_.call(api_.event_synchronize, record()); }

    void finish_unnoticed() override {
        for (const EventHandle event = record(); !api_.succeeds(kNotReady, api_.event_query, event);) {
            std::this_thread::yield();
        }
    }

private:
    EventHandle record() {
        api_.call(api_.event_record, event_, stream_);
        return event_;
    }

    const Api& api_;
    StreamHandle stream_{};
    EventHandle event_{};
};

class GpuPool final : public MemoryPool {
public:
    GpuPool(const Api& api, Location location, const PoolOptions& options) : api_(api) {
        const PoolProperties properties{.location = location};
        api.call(api.pool_create, &pool_, &properties);
        Undo undo([this] { api_.call(api_.pool_destroy, pool_); });
        std::uint64_t threshold = raw(options.release_threshold);
        int is_opportunistic = options.is_opportunistic ? 1 : 0;
        api.call(api.pool_set, pool_, kPoolReleaseThreshold, &threshold);
        api.call(api.pool_set, pool_, kPoolIsOpportunistic, &is_opportunistic);
        undo.dismiss();
    }
    GpuPool(const GpuPool&) = delete;
    GpuPool& operator=(const GpuPool&) = delete;
    ~GpuPool() override { api_.call_regardless(api_.pool_destroy, pool_); }

    std::optional<Address> allocate(Bytes size, Stream& stream) override {
        Address address{};
        return api_.succeeds(kOutOfMemory, api_.pool_allocate, &address, raw(size), pool_, handle_of(stream))
                   ? std::optional{address}
                   : std::nullopt;
    }

    void free(Address address, Stream& stream) override { api_.call(api_.pool_free, address, handle_of(stream)); }
    void trim() override { api_.call(api_.pool_trim, pool_, 0); }

    [[nodiscard]] Bytes reserved() const override {
        std::uint64_t bytes = 0;
        api_.call(api_.pool_get, pool_, kPoolReserved, &bytes);
        return Bytes{bytes};
    }

private:
    static StreamHandle handle_of(Stream& stream) { return dynamic_cast<GpuStream&>(stream).handle(); }

    const Api& api_;
    PoolHandle pool_{};
};

} // namespace

std::unique_ptr<Stream> make_gpu_stream(const Api& api) { return std::make_unique<GpuStream>(api); }

HostBuffer make_pinned_buffer(const Api& api, Bytes size) {
    void* start = nullptr;
    api.call(api.host_allocate, &start, raw(size), 0);
    return {.bytes = {static_cast<std::byte*>(start), raw(size)},
            .storage = {start, [&api](void* pinned) { api.call_regardless(api.host_free, pinned); }}};
}

std::unique_ptr<MemoryPool> make_gpu_pool(const Api& api, Location location, const PoolOptions& options) {
    return std::make_unique<GpuPool>(api, location, options);
}

} // namespace allocsim::gpu
