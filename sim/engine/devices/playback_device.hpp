#pragma once

#include "strategies/interface/device.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Answers as the driver did in a recording. It has no capacity: it refuses growth where the recording shows that
/// the allocator had to release memory or fail.
///
/// The driver calls of a request or a trim are those recorded since the previous one.
class PlaybackDevice final : public Device {
public:
    PlaybackDevice(const Trace& trace, Bytes page_size) : trace_(trace), page_size_(page_size) {}

    /// The calls that follow are made for this event.
    void move_to(std::size_t event);
    /// For a request that failed now but not in the recording: stops waiting for the releases that the strategy
    /// has not made. Returns whether there were any.
    bool relent();
    /// A segment that was held when the recording began.
    Segment adopt(const StartSegment& segment);

    [[nodiscard]] Bytes capacity() const override { return kUnknownCapacity; }
    [[nodiscard]] Bytes page_size() const override { return page_size_; }

    std::optional<Segment> reserve(Bytes size) override;
    std::optional<Segment> reserve_addresses(Bytes size) override;
    void release(const Segment& segment) override;
    bool map(const Segment& segment, Offset offset, Bytes size) override;
    void unmap(const Segment& segment, Offset offset, Bytes size) override;

private:
    [[nodiscard]] bool refuses(Bytes size) const;
    Segment make_segment(Bytes size, bool is_mappable);
    void take_growth(Bytes size);
    void take_release(Bytes size);

    const Trace& trace_;
    Bytes page_size_;
    std::optional<std::size_t> event_;
    /// The event's calls that are not consumed yet, last first.
    std::vector<RecordedCall> calls_;
    Bytes held_;
    std::uint32_t segments_made_ = 0;
    /// For growth that the recording lacks; far from any real address.
    Address spare_address_{std::uint64_t{1} << 62U};
};

} // namespace allocsim
