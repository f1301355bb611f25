#pragma once

#include "sim/engine/run.hpp"

namespace allocsim {

class DeviceCallSink {
public:
    virtual ~DeviceCallSink() = default;
    /// Comes before every call, whether or not it will succeed.
    virtual void prepare_call() = 0;
    virtual void note_call(const DeviceCall& call) = 0;
};

/// Passes calls on to a device, and reports those that succeed, with their modelled cost.
class LoggedDevice final : public Device {
public:
    LoggedDevice(Device& device, const Costs& costs, DeviceCallSink& sink)
        : device_(device), costs_(costs), sink_(sink) {}

    [[nodiscard]] Bytes capacity() const override { return device_.capacity(); }
    [[nodiscard]] Bytes usable() const override { return device_.usable(); }
    [[nodiscard]] Bytes page_size() const override { return device_.page_size(); }

    std::optional<Segment> reserve(Bytes size) override { return log_new(CallKind::Reserve, ready().reserve(size)); }

    std::optional<Segment> reserve_addresses(Bytes size) override {
        return log_new(CallKind::ReserveAddresses, ready().reserve_addresses(size));
    }

    void release(const Segment& segment) override {
        ready().release(segment);
        log(segment.is_mappable ? CallKind::ReleaseAddresses : CallKind::Release, segment, Offset{}, segment.size);
    }

    bool map(const Segment& segment, Offset offset, Bytes size) override {
        const bool succeeded = ready().map(segment, offset, size);
        if (succeeded) {
            log(CallKind::Map, segment, offset, size);
        }
        return succeeded;
    }

    void unmap(const Segment& segment, Offset offset, Bytes size) override {
        ready().unmap(segment, offset, size);
        log(CallKind::Unmap, segment, offset, size);
    }

    StreamPool* open_pool(const PoolOptions& options) override { return device_.open_pool(options); }

private:
    Device& ready() {
        sink_.prepare_call();
        return device_;
    }

    std::optional<Segment> log_new(CallKind kind, const std::optional<Segment>& segment) {
        if (segment) {
            log(kind, *segment, Offset{}, segment->size);
        }
        return segment;
    }

    void log(CallKind kind, const Segment& segment, Offset offset, Bytes size) {
        sink_.note_call({kind, false, segment, offset, size, costs_.of(kind, size)});
    }

    Device& device_;
    const Costs& costs_;
    DeviceCallSink& sink_;
};

} // namespace allocsim
