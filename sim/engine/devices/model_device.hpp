#pragma once

#include "strategies/interface/device.hpp"
#include "strategies/structures/first_fit_heap.hpp"
#include "traces/base/random.hpp"
#include "traces/model/start_state.hpp"
#include <map>

namespace allocsim {

struct ModelDeviceOptions {
    static constexpr Bytes kDefaultCapacity = kUnknownCapacity;
    /// Leaves room in 64 bits for the gaps between segments.
    static constexpr Bytes kMaxCapacity{std::uint64_t{1} << 63U};

    Bytes capacity = kDefaultCapacity;
    Bytes page_size{1};
    AddressOrder address_order = AddressOrder::Falling;
    /// Seeds a run in which a quarter, a half or all of the segments land anywhere, as a driver's do between the host's
    /// other mappings. 0 keeps them all in order.
    std::uint64_t scatter = 0;
};

/// A device that only counts bytes and hands out addresses, the way a Linux driver does.
class ModelDevice final : public Device {
public:
    explicit ModelDevice(const ModelDeviceOptions& options);

    [[nodiscard]] Bytes capacity() const override { return options_.capacity; }
    [[nodiscard]] Bytes page_size() const override { return options_.page_size; }

    std::optional<Segment> reserve(Bytes size) override;
    std::optional<Segment> reserve_addresses(Bytes size) override;
    void release(const Segment& segment) override;
    bool map(const Segment& segment, Offset offset, Bytes size) override;
    void unmap(const Segment& segment, Offset offset, Bytes size) override;

private:
    std::optional<Segment> make_segment(Bytes size, bool is_mappable);
    std::optional<Segment> place(AddressOrder side, Bytes size, bool is_mappable);
    std::optional<Segment> scatter(Bytes size, bool is_mappable);

    ModelDeviceOptions options_;
    Bytes held_;
    std::uint32_t segments_made_ = 0;
    /// The two sides of the origin, each measured away from it.
    FirstFitHeap below_;
    FirstFitHeap above_;
    /// A scattered run has its segments in lanes at the top of the addresses, falling within each.
    std::map<std::uint64_t, FirstFitHeap> lanes_;
    Random random_;
};

} // namespace allocsim
