#pragma once

#include "traces/base/units.hpp"

namespace allocsim {

/// Segments are numbered from 0 in order of success, and a number is never used again.
enum class SegmentId : std::uint32_t { None = std::numeric_limits<std::uint32_t>::max() };

struct Segment {
    SegmentId id = SegmentId::None;
    /// For the device that made it.
    std::uint32_t token = 0;
    Address address{};
    Bytes size;
    /// Addresses only: memory comes page by page, through `Device::map`.
    bool is_mappable = false;
};

/// The capacity of a device whose size nobody has said: more than any real one has.
inline constexpr Bytes kUnknownCapacity = 16384_GiB;

class StreamPool;
struct PoolOptions;
/// All blocks of a driver's pool count as in this segment, with their addresses as offsets.
inline constexpr SegmentId kPoolSegment{0};

/// Where a strategy gets memory. A refusal is an answer, not an error.
class Device {
public:
    virtual ~Device() = default;

    [[nodiscard]] virtual Bytes capacity() const = 0;
    /// What the strategy may have in all. It differs from the capacity only in an exact replay, which knows this and
    /// not the device's size.
    [[nodiscard]] virtual Bytes usable() const { return capacity(); }
    /// A segment counts against the capacity rounded up to this.
    [[nodiscard]] virtual Bytes page_size() const = 0;

    virtual std::optional<Segment> reserve(Bytes size) = 0;
    virtual std::optional<Segment> reserve_addresses(Bytes size) = 0;
    /// Takes a segment as it was returned, with nothing mapped. Synchronises: its bytes are no longer busy.
    virtual void release(const Segment& segment) = 0;

    /// Maps a range of a mappable segment, none of which is mapped yet; all of it or nothing.
    virtual bool map(const Segment& segment, Offset offset, Bytes size) = 0;
    /// Synchronises, like `release`.
    virtual void unmap(const Segment& segment, Offset offset, Bytes size) = 0;

    /// The driver's own pool, which lasts as long as the device. Null unless it is a real GPU.
    virtual StreamPool* open_pool(const PoolOptions& /*options*/) { return nullptr; }
};

/// The one segment of a fixed-range strategy: the whole capacity, in whole pages. Its size is 0 if there is none.
inline Segment reserve_whole_device(Device& device) {
    const Bytes size = round_down(device.capacity(), device.page_size());
    return size > 0_B ? device.reserve(size).value_or(Segment{}) : Segment{};
}

} // namespace allocsim
