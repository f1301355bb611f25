#pragma once

#include "sim/engine/devices/model_device.hpp"
#include "sim/hardware/heaps/figures.hpp"
#include "strategies/structures/range_map.hpp"

#include <map>

namespace allocsim {

/// Segments from a driver. They count against the capacity exactly as on the model, so that the two can be compared.
/// The caller sees to it that no stream still works on what it gives back.
class RealMemory {
public:
    RealMemory(Driver& driver, const ModelDeviceOptions& options, HardwareFigures& figures)
        : driver_(driver), books_(options), figures_(figures) {}
    RealMemory(const RealMemory&) = delete;
    RealMemory& operator=(const RealMemory&) = delete;
    ~RealMemory();

    std::optional<Segment> reserve(Bytes size);
    std::optional<Segment> reserve_addresses(Bytes size);
    void release(SegmentId segment);
    bool map(const Extent& extent);
    void unmap(const Extent& extent);
    /// Outside the measured calls.
    void release_all();

    /// Empty unless all of it is held.
    [[nodiscard]] std::optional<Address> locate(const Extent& extent) const;

private:
    struct Held {
        /// As the books know it.
        Segment booked;
        Address address{};
        Bytes size;
    };
    struct Usable {};

    std::optional<Segment> add(std::optional<Segment> booked, Bytes real_size);
    void give_back(const Held& held);
    void count_usable(const Extent& extent);
    void discount_usable(const Extent& extent);
    /// The pages that the extent touches and no other usable bytes do.
    [[nodiscard]] Range own_pages(const Extent& extent) const;
    [[nodiscard]] Bytes page_size() const;

    Driver& driver_;
    ModelDevice books_;
    HardwareFigures& figures_;
    std::map<SegmentId, Held> segments_;
    RangeMap<Usable> usable_;
    Bytes held_;
    Bytes most_held_;
    std::uint32_t segments_made_ = 0;
};

} // namespace allocsim
