#include "sim/devices/model_device.hpp"

namespace allocsim {
namespace {

constexpr std::uint64_t kOrigin = 0x7f0000000000;
/// Segments are aligned to this, and at least this far apart.
constexpr Bytes kSpacing = 2_MiB;

/// The addresses that a segment keeps others out of: its own, and the gap on its far side.
Bytes span_of(Bytes size) { return size + padding_for(size, kSpacing) + kSpacing; }

} // namespace

ModelDevice::ModelDevice(const ModelDeviceOptions& options)
    : options_(options), below_(Bytes{kOrigin}), above_(Bytes{kMaxUint64 - kOrigin}) {
    // The other side is used only when the named one is full, and keeps its distance too.
    (options.address_order == AddressOrder::Falling ? above_ : below_).allocate(kSpacing, 1_B);
}

std::optional<Segment> ModelDevice::reserve(Bytes size) {
    const std::optional<Bytes> charged = round_up(size, options_.page_size);
    if (!charged || *charged > options_.capacity - held_) {
        return std::nullopt;
    }
    const std::optional<Segment> segment = make_segment(size, false);
    held_ += segment ? *charged : 0_B;
    return segment;
}

std::optional<Segment> ModelDevice::reserve_addresses(Bytes size) { return make_segment(size, true); }

std::optional<Segment> ModelDevice::make_segment(Bytes size, bool is_mappable) {
    if (size > ModelDeviceOptions::kMaxCapacity) {
        return std::nullopt;
    }
    std::optional<Address> address = place(options_.address_order, span_of(size));
    if (!address) {
        const bool is_falling = options_.address_order == AddressOrder::Falling;
        address = place(is_falling ? AddressOrder::Rising : AddressOrder::Falling, span_of(size));
    }
    if (!address) {
        return std::nullopt;
    }
    return Segment{SegmentId{segments_made_++}, *address, size, is_mappable};
}

std::optional<Address> ModelDevice::place(AddressOrder side, Bytes span) {
    const bool is_below = side == AddressOrder::Falling;
    const std::optional<Range> range = (is_below ? below_ : above_).allocate(span, 1_B);
    if (!range) {
        return std::nullopt;
    }
    return Address{is_below ? kOrigin - (raw(range->end) - raw(kSpacing)) : kOrigin + raw(range->start)};
}

void ModelDevice::release(const Segment& segment) {
    if (!segment.is_mappable) {
        held_ -= segment.size + padding_for(segment.size, options_.page_size);
    }
    const Bytes span = span_of(segment.size);
    if (raw(segment.address) < kOrigin) {
        below_.free(Range::at(Offset{kOrigin - raw(segment.address) - raw(span - kSpacing)}, span));
    } else {
        above_.free(Range::at(Offset{raw(segment.address) - kOrigin}, span));
    }
}

bool ModelDevice::map(const Segment& /*segment*/, Offset /*offset*/, Bytes size) {
    const bool fits = size <= options_.capacity - held_;
    held_ += fits ? size : 0_B;
    return fits;
}

void ModelDevice::unmap(const Segment& /*segment*/, Offset /*offset*/, Bytes size) { held_ -= size; }

} // namespace allocsim
