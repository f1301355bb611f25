#include "sim/studies/audit/call_meter.hpp"

#include "sim/studies/audit/host_memory.hpp"

namespace allocsim {

class CallMeter::UntimedDevice final : public Device {
public:
    UntimedDevice(Device& device, Stopwatch& watch) : device_(device), watch_(watch) {}

    /// From now on nothing is given back, since the device's own books would count as the strategy's memory.
    void close() { is_closed_ = true; }

    [[nodiscard]] Bytes capacity() const override { return device_.capacity(); }
    [[nodiscard]] Bytes page_size() const override { return device_.page_size(); }

    std::optional<Segment> reserve(Bytes size) override {
        return watch_.aside([&] { return device_.reserve(size); });
    }

    std::optional<Segment> reserve_addresses(Bytes size) override {
        return watch_.aside([&] { return device_.reserve_addresses(size); });
    }

    void release(const Segment& segment) override {
        if (!is_closed_) {
            watch_.aside([&] { device_.release(segment); });
        }
    }

    bool map(const Segment& segment, Offset offset, Bytes size) override {
        return watch_.aside([&] { return device_.map(segment, offset, size); });
    }

    void unmap(const Segment& segment, Offset offset, Bytes size) override {
        if (!is_closed_) {
            watch_.aside([&] { device_.unmap(segment, offset, size); });
        }
    }

private:
    Device& device_;
    Stopwatch& watch_;
    bool is_closed_ = false;
};

/// Stands between the strategy and the engine in both directions. It keeps back `expect_frees`, since a real program
/// gives no warning of a free.
class CallMeter::Metered final : public Strategy, Queues, QueueWatcher {
public:
    Metered(CallMeter& meter, const StrategyChoice& strategy, Device& device, Queues& queues, const Moment& now)
        : meter_(meter), device_(device, meter.watch_), queues_(queues), now_(now),
          inner_(strategy.create(device_, *this)) {}
    Metered(const Metered&) = delete;
    Metered& operator=(const Metered&) = delete;

    /// Only what the strategy frees here can be told apart from the engine's memory.
    ~Metered() override {
        device_.close();
        inner_->drop_records();
        meter_.host_memory_ = host_memory_freed_by([this] { inner_.reset(); });
    }

    [[nodiscard]] StrategyTraits traits() const override { return inner_->traits(); }

    Placement allocate(const Request& request) override {
        inner_->make_room_for_record();
        Placement placement;
        const Nanos time = meter_.watch_.time([&] { placement = inner_->allocate(request); });
        blocks_ += placement.status == Status::Ok ? 1 : 0;
        note(StrategyCall::Allocate, time);
        return placement;
    }

    void free(Handle handle, QueueId queue, Frontier after) override {
        --blocks_;
        note(StrategyCall::Free, meter_.watch_.time([&] { inner_->free(handle, queue, after); }));
    }

    void trim() override {
        time_other([&] { inner_->trim(); });
    }

    void trim_pool(TextId pool) override {
        time_other([&] { inner_->trim_pool(pool); });
    }

    void disown(TextId pool) override {
        time_other([&] { inner_->disown(pool); });
    }

    void describe_pool(TextId pool, PoolTraits traits) override { inner_->describe_pool(pool, traits); }

    std::vector<Placement> adopt(const AdoptedSegment& segment) override {
        blocks_ += segment.blocks.size();
        return inner_->adopt(segment);
    }

    [[nodiscard]] QueueId receiving_queue(Handle handle, QueueId freeing_queue) const override {
        return inner_->receiving_queue(handle, freeing_queue);
    }

private:
    void note(StrategyCall kind, Nanos time) { meter_.on_call_({kind, event_at(now_), time, blocks_}); }

    template <class Call>
    void time_other(Call call) {
        note(StrategyCall::Other, meter_.watch_.time(call));
    }

    [[nodiscard]] const Timelines& timelines() const override { return queues_.timelines(); }
    [[nodiscard]] std::span<const std::uint64_t> labels() const override { return queues_.labels(); }

    void impose_wait(QueueId queue, FrontierEntry awaited) override {
        meter_.watch_.aside([&] { queues_.impose_wait(queue, awaited); });
    }

    void finish_pending() override {
        meter_.watch_.aside([&] { queues_.finish_pending(); });
    }

    void report_to(QueueWatcher& watcher) override {
        watcher_ = &watcher;
        queues_.report_to(*this);
    }

    void signalled(FrontierEntry reached) override {
        time_other([&] { watcher_->signalled(reached); });
    }

    void waits(QueueId queue, FrontierEntry awaited) override {
        time_other([&] { watcher_->waits(queue, awaited); });
    }

    CallMeter& meter_;
    UntimedDevice device_;
    Queues& queues_;
    const Moment& now_;
    QueueWatcher* watcher_ = nullptr;
    std::size_t blocks_ = 0;
    // After all that it may call while it is being made.
    std::unique_ptr<Strategy> inner_;
};

std::unique_ptr<Strategy> CallMeter::create(const StrategyChoice& strategy, Device& device, Queues& queues,
                                            const Moment& now) {
    return std::make_unique<Metered>(*this, strategy, device, queues, now);
}

} // namespace allocsim
