#pragma once

#include "strategies/interface/device.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

enum class Refusals : bool {
    /// Where the recording shows that the allocator had to release memory or fail.
    AsRecorded,
    ByCapacity,
};

/// Hands out the addresses that the driver did in a recording.
///
/// The driver calls of a request or a trim are those recorded since the previous one.
class PlaybackDevice final : public Device {
public:
    PlaybackDevice(const Trace& trace, Bytes page_size, Bytes capacity = kUnknownCapacity,
                   Refusals refusals = Refusals::AsRecorded)
        : trace_(trace), page_size_(page_size), capacity_(capacity), refusals_(refusals) {}

    [[nodiscard]] bool is_exact() const { return refusals_ == Refusals::AsRecorded; }
    /// What failures are judged against. An exact replay does not give it as the capacity, which is the whole device.
    [[nodiscard]] Bytes usable() const override { return capacity_; }
    /// For a strategy that then asks for less: an exact replay refuses a segment that is larger than the recorded one.
    void refuse_larger_segments() { refuses_larger_ = true; }
    /// Whether it could hold that much more. Adopted memory may leave no room even for nothing.
    [[nodiscard]] bool has_room_for(Bytes size) const;

    /// The calls that follow are made for this event.
    void move_to(std::size_t event);
    /// For a request that failed now but not in the recording: stops waiting for the releases that the strategy
    /// has not made. Returns whether there were any.
    bool relent();
    /// A segment that was held when the recording began.
    Segment adopt(const StartSegment& segment);

    [[nodiscard]] Bytes capacity() const override { return is_exact() ? kUnknownCapacity : capacity_; }
    [[nodiscard]] Bytes page_size() const override { return page_size_; }

    std::optional<Segment> reserve(Bytes size) override;
    std::optional<Segment> reserve_addresses(Bytes size) override;
    void release(const Segment& segment) override;
    bool map(const Segment& segment, Offset offset, Bytes size) override;
    void unmap(const Segment& segment, Offset offset, Bytes size) override;

private:
    [[nodiscard]] bool refuses(Bytes size) const;
    [[nodiscard]] Bytes in_pages(Bytes size) const { return saturating_add(size, padding_for(size, page_size_)); }
    Segment make_segment(Bytes size, bool is_mappable);
    void take_growth(Bytes size);
    void take_release(Bytes size);

    const Trace& trace_;
    Bytes page_size_;
    Bytes capacity_;
    Refusals refusals_;
    bool refuses_larger_ = false;
    std::optional<std::size_t> event_;
    /// The event's calls that are not consumed yet, last first.
    std::vector<RecordedCall> calls_;
    Bytes held_;
    std::uint32_t segments_made_ = 0;
    /// For growth that the recording lacks; far from any real address.
    Address spare_address_{std::uint64_t{1} << 62U};
};

} // namespace allocsim
