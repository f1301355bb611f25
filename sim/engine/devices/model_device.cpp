#include "sim/engine/devices/model_device.hpp"

namespace allocsim {
namespace {

constexpr std::uint64_t kOrigin = 0x7f0000000000;
/// Segments are aligned to this, and at least this far apart.
constexpr Bytes kSpacing = 2_MiB;
constexpr std::uint64_t kLanes = 256;
constexpr std::uint64_t kLaneSize = std::uint64_t{1} << 54U;
constexpr std::uint64_t kLanesStart = 0 - (kLanes + 1) * kLaneSize;

} // namespace

ModelDevice::ModelDevice(const ModelDeviceOptions& options)
    : options_(options), below_(Bytes{kOrigin}),
      above_(Bytes{(options.scatter > 0 ? kLanesStart : kMaxUint64) - kOrigin}), random_(options.scatter) {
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
    if (size == 0_B || size > ModelDeviceOptions::kMaxCapacity) {
        return std::nullopt;
    }
    if (std::optional<Segment> segment = options_.scatter > 0 ? scatter(size, is_mappable) : std::nullopt) {
        return segment;
    }
    if (std::optional<Segment> segment = place(options_.address_order, size, is_mappable)) {
        return segment;
    }
    const bool is_falling = options_.address_order == AddressOrder::Falling;
    return place(is_falling ? AddressOrder::Rising : AddressOrder::Falling, size, is_mappable);
}

std::optional<Segment> ModelDevice::place(AddressOrder side, Bytes size, bool is_mappable) {
    const bool is_below = side == AddressOrder::Falling;
    const Bytes aligned_size = size + padding_for(size, kSpacing);
    // With the gap on its far side.
    const std::optional<HeapBlock> span = (is_below ? below_ : above_).allocate(aligned_size + kSpacing, 1_B);
    if (!span) {
        return std::nullopt;
    }
    const Address address{is_below ? kOrigin - raw(span->offset + aligned_size) : kOrigin + raw(span->offset)};
    return Segment{SegmentId{segments_made_++}, span->token, address, size, is_mappable};
}

std::optional<Segment> ModelDevice::scatter(Bytes size, bool is_mappable) {
    const std::uint64_t quarters = std::uint64_t{1} << (options_.scatter % 3);
    const std::uint64_t lane = random_.below(4) < quarters ? random_.below(kLanes) : kLanes / 2;
    const Bytes length = size + padding_for(size, kSpacing) + kSpacing;
    const std::optional<HeapBlock> span =
        lanes_.try_emplace(lane, Bytes{kLaneSize}).first->second.allocate(length, 1_B);
    if (!span) {
        return std::nullopt;
    }
    const Address address{kLanesStart + (lane + 1) * kLaneSize - raw(span->offset + length)};
    return Segment{SegmentId{segments_made_++}, span->token, address, size, is_mappable};
}

void ModelDevice::release(const Segment& segment) {
    if (!segment.is_mappable) {
        held_ -= segment.size + padding_for(segment.size, options_.page_size);
    }
    if (options_.scatter > 0 && raw(segment.address) >= kLanesStart) {
        lanes_.at((raw(segment.address) - kLanesStart) / kLaneSize).free(segment.token);
    } else {
        (raw(segment.address) < kOrigin ? below_ : above_).free(segment.token);
    }
}

bool ModelDevice::map(const Segment& /*segment*/, Offset /*offset*/, Bytes size) {
    const bool fits = size <= options_.capacity - held_;
    held_ += fits ? size : 0_B;
    return fits;
}

void ModelDevice::unmap(const Segment& /*segment*/, Offset /*offset*/, Bytes size) { held_ -= size; }

} // namespace allocsim
