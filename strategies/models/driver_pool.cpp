#include "strategies/interface/stream_pool.hpp"
#include "strategies/models/registry.hpp"
#include "strategies/structures/pool.hpp"
#include "strategies/structures/range_map.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {
namespace {

StreamPool& open_driver_pool(const StrategyContext& context) {
    const Settings& settings = context.settings;
    StreamPool* pool = context.device.open_pool(
        {settings.is_set("release-threshold") ? settings.size("release-threshold") : Bytes{kMaxUint64},
         settings.flag("opportunistic")});
    if (pool == nullptr) {
        throw InputError("driver-pool is a GPU driver's own allocator, and has no model; give replay or compare "
                         "--backend cuda or --backend hip");
    }
    return *pool;
}

class DriverPool final : public Strategy {
public:
    explicit DriverPool(const StrategyContext& context) : pool_(open_driver_pool(context)), queues_(context.queues) {}

    [[nodiscard]] StrategyTraits traits() const override {
        return {.understands = Understands::StreamOrder, .has_segments = false};
    }

    Placement allocate(const Request& request) override {
        if (request.size == 0_B || !is_multiple(StreamPool::kAlignment, request.align)) {
            return Placement::refused(Status::Rejected);
        }
        const std::optional<Address> address = pool_.allocate(request.size, request.queue);
        if (!address) {
            return Placement::refused(Status::OutOfMemory);
        }
        const Extent extent = Extent::at(kPoolSegment, Offset{raw(*address)}, request.size);
        follow_earlier_users(extent, request.queue);
        return {extent.range.start, request.size, {kPoolSegment, blocks_.add(extent)}};
    }

    void free(Handle handle, QueueId queue, Frontier after) override {
        const Extent extent = blocks_.remove(handle.token);
        const bool is_idle =
            std::ranges::all_of(after, [this](FrontierEntry entry) { return queues_.timelines().is_signalled(entry); });
        pool_.free(Address{raw(extent.range.start)}, queue, is_idle);
        if (!is_idle) {
            freed_.try_insert(extent, {queue, after});
        }
    }

    void trim() override { pool_.trim(); }

private:
    struct Freed {
        QueueId queue{};
        Frontier after;
    };

    /// The driver lends bytes to another stream only behind the stream that freed them. That is a wait, which it
    /// does not show. It knows nothing of the rest of the frontier.
    void follow_earlier_users(const Extent& extent, QueueId queue) {
        const Timelines& timelines = queues_.timelines();
        freed_.carve(extent, [&](const auto& piece) {
            for (const FrontierEntry& entry : piece.value.after) {
                if (timelines.is_on(entry, piece.value.queue) && !timelines.is_safe({&entry, 1}, queue)) {
                    queues_.impose_wait(queue, entry);
                }
            }
            return true;
        });
    }

    StreamPool& pool_;
    Queues& queues_;
    Pool<Extent> blocks_;
    RangeMap<Freed> freed_;
};

} // namespace

StrategyInfo driver_pool_info() {
    return {.name = "driver-pool",
            .summary = "The driver's own stream-ordered pool: cuMemAllocAsync or hipMallocAsync.",
            .parameters = {{.name = "release-threshold",
                            .default_value = "0",
                            .help = "idle memory beyond this goes back at each synchronisation",
                            .unset = "max"},
                           {.name = "opportunistic",
                            .kind = Parameter::Kind::Flag,
                            .default_value = "false",
                            .help = "reuse across streams whenever the work happens to be done; depends on timing"}},
            .create = create<DriverPool>,
            .needs_gpu = true};
}

} // namespace allocsim
