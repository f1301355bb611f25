#include "sim/engine/devices/playback_device.hpp"

namespace allocsim {
namespace {

/// Keeps every sum of sizes within 64 bits.
constexpr Bytes kMostHeld{std::uint64_t{1} << 63U};

} // namespace

void PlaybackDevice::move_to(std::size_t event) {
    if (std::exchange(event_, event) == event) {
        return;
    }
    calls_.clear();
    for (std::size_t end = event; end > 0 && !trace_.events[end - 1].owns_driver_calls(); --end) {
        if (const Event& earlier = trace_.events[end - 1];
            earlier.op == Op::Driver && (is_exact() || !trace_.recorded_call(earlier).gives_back())) {
            calls_.push_back(trace_.recorded_call(earlier));
        }
    }
}

bool PlaybackDevice::relent() {
    return std::erase_if(calls_, [](const RecordedCall& call) { return call.gives_back(); }) > 0;
}

Segment PlaybackDevice::adopt(const StartSegment& segment) {
    for (const AddressRange& run : segment.memory()) {
        held_ = saturating_add(held_, segment.mapped.empty() ? in_pages(run.size) : run.size);
    }
    return {SegmentId{segments_made_++}, 0, segment.range.address, segment.range.size, !segment.mapped.empty()};
}

bool PlaybackDevice::has_room_for(Bytes size) const {
    return saturating_add(held_, size) <= (is_exact() ? kMostHeld : capacity_);
}

bool PlaybackDevice::refuses(Bytes size) const {
    if (!is_exact() || !has_room_for(size)) {
        return !has_room_for(size);
    }

    return calls_.empty() ? event_ && trace_.events[*event_].failed() : calls_.back().gives_back();
}

Segment PlaybackDevice::make_segment(Bytes size, bool is_mappable) {
    // A reservation is not recorded, but its first map is at its base.
    const Address address =
        calls_.empty() ? std::exchange(spare_address_, spare_address_ + size) : calls_.back().range.address;
    return {SegmentId{segments_made_++}, 0, address, size, is_mappable};
}

void PlaybackDevice::take_growth(Bytes size) {
    held_ += size;
    if (!calls_.empty()) {
        calls_.pop_back();
    }
}

void PlaybackDevice::take_release(Bytes size) {
    held_ = saturating_sub(held_, size);
    if (!calls_.empty() && calls_.back().gives_back()) {
        calls_.pop_back();
    }
}

std::optional<Segment> PlaybackDevice::reserve(Bytes size) {
    const bool is_larger = refuses_larger_ && is_exact() && !calls_.empty() && size > calls_.back().range.size;
    if (is_larger || refuses(in_pages(size))) {
        return std::nullopt;
    }
    const Segment segment = make_segment(size, false);
    take_growth(in_pages(size));
    return segment;
}

std::optional<Segment> PlaybackDevice::reserve_addresses(Bytes size) {
    return refuses(0_B) ? std::nullopt : std::optional{make_segment(size, true)};
}

void PlaybackDevice::release(const Segment& segment) {
    if (!segment.is_mappable) {
        take_release(in_pages(segment.size));
    }
}

bool PlaybackDevice::map(const Segment& /*segment*/, Offset /*offset*/, Bytes size) {
    const bool succeeds = !refuses(size);
    if (succeeds) {
        take_growth(size);
    }
    return succeeds;
}

void PlaybackDevice::unmap(const Segment& /*segment*/, Offset /*offset*/, Bytes size) { take_release(size); }

} // namespace allocsim
