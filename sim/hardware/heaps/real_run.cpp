#include "sim/hardware/heaps/real_run.hpp"

#include "sim/engine/queue_work.hpp"
#include "sim/hardware/heaps/cleanup.hpp"
#include "sim/hardware/heaps/content_verifier.hpp"
#include "sim/hardware/heaps/interruption.hpp"
#include "sim/hardware/heaps/real_memory.hpp"
#include "sim/hardware/heaps/real_pool.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {
namespace {

constexpr Bytes kStagingSize = 16_MiB;

/// Joins memory and queues: nothing goes back to the driver before the work on it is done.
class RealDevice final : public Device, public QueueWork {
public:
    RealDevice(const Trace& trace, Driver& driver, const ModelDeviceOptions& options, Touch touch,
               HardwareFigures& figures)
        : trace_(trace), driver_(driver), options_(options), figures_(figures),
          staging_(touch == Touch::Yes ? driver.make_host_buffer(kStagingSize) : HostBuffer{}),
          memory_(driver, options, figures), streams_(driver, trace.queue_labels.size()) {
        // Here, so that what the staging buffer costs the device is not put down to the strategy.
        const MemoryInfo before = driver.memory();
        figures.total = before.total;
        figures.free_before = figures.free_at_peak = before.free;
    }
    RealDevice(const RealDevice&) = delete;
    RealDevice& operator=(const RealDevice&) = delete;
    ~RealDevice() override {
        attempt([this] { streams_.finish_all(); });
    }

    /// Unlike the destructor, it tells of a failure.
    std::optional<TouchResult> close() {
        std::optional<TouchResult> result =
            content_verifier_ ? std::optional{content_verifier_->finish()} : std::nullopt;
        streams_.finish_all();
        if (pool_) {
            pool_->free_all();
        }
        memory_.release_all();
        figures_.streams = streams_.count();
        return result;
    }

    [[nodiscard]] Bytes capacity() const override { return options_.capacity; }
    [[nodiscard]] Bytes page_size() const override { return options_.page_size; }

    std::optional<Segment> reserve(Bytes size) override { return memory_.reserve(size); }
    std::optional<Segment> reserve_addresses(Bytes size) override { return memory_.reserve_addresses(size); }

    void release(const Segment& segment) override {
        quiesce(Extent::at(segment.id, Offset{}, segment.size));
        memory_.release(segment.id);
    }

    bool map(const Segment& segment, Offset offset, Bytes size) override {
        return memory_.map(Extent::at(segment.id, offset, size));
    }

    void unmap(const Segment& segment, Offset offset, Bytes size) override {
        quiesce(Extent::at(segment.id, offset, size));
        memory_.unmap(Extent::at(segment.id, offset, size));
    }

    StreamPool* open_pool(const PoolOptions& options) override {
        std::unique_ptr<MemoryPool> pool = driver_.make_pool(options);
        return pool ? &pool_.emplace(std::move(pool), driver_, streams_, capacity(), figures_,
                                     [this](const Extent& extent) { return settle(extent); })
                    : nullptr;
    }

    void begin(const Timelines& timelines) override {
        if (!staging_.bytes.empty()) {
            content_verifier_.emplace(trace_, timelines, streams_, staging_, [this](const Extent& extent) {
                return pool_ ? Address{raw(extent.range.start)} : memory_.locate(extent);
            });
        }
    }

    void requested(std::size_t event, const Placement& placement) override {
        InterruptionWatch::check();
        if (content_verifier_) {
            content_verifier_->requested(event, placement);
        }
    }

    void freed(const Event& free) override {
        InterruptionWatch::check();
        if (content_verifier_) {
            content_verifier_->freed(free.slot(), free.queue, trace_.frontier(free));
        }
    }

    void signalled(FrontierEntry reached) override {
        InterruptionWatch::check();
        if (content_verifier_) {
            content_verifier_->signalled(reached);
        }
        streams_.finish(reached.queue);
    }

    void waits(QueueId queue, FrontierEntry awaited) override { streams_.follow(queue, awaited.queue); }

private:
    std::vector<StreamPoint> settle(const Extent& extent) {
        return content_verifier_ ? content_verifier_->settle(extent) : std::vector<StreamPoint>{};
    }

    void quiesce(const Extent& extent) {
        settle(extent);
        streams_.finish_all();
    }

    const Trace& trace_;
    Driver& driver_;
    ModelDeviceOptions options_;
    HardwareFigures& figures_;
    // Before the streams, which so end first.
    HostBuffer staging_;
    RealMemory memory_;
    Streams streams_;
    std::optional<RealPool> pool_;
    std::optional<ContentVerifier> content_verifier_;
};

} // namespace

RealOutcome run_for_real(const Trace& trace, const StrategyChoice& strategy, Driver& driver,
                         const ModelDeviceOptions& device, const EngineOptions& engine, Touch touch,
                         std::span<RunObserver* const> observers) {
    if (strategy.info().needs_gpu && touch == Touch::Yes && engine.reuse == Reuse::Immediate) {
        throw InputError("driver-pool cannot be touched under --reuse immediate, since reading what it has taken back "
                         "can fault the GPU; leave out --touch");
    }
    RealOutcome outcome{{driver.identity()}};
    {
        const InterruptionWatch watch;
        RealDevice real(trace, driver, device, touch, outcome.figures);
        run_engine(trace, strategy, real, engine, observers, &real);
        outcome.touch = real.close();
    }
    InterruptionWatch::check();
    outcome.figures.free_after = driver.memory().free;
    return outcome;
}

} // namespace allocsim
