#pragma once

#include "sim/analysis/history/history.hpp"

namespace allocsim {

/// The vertical axis of a map: the device's addresses, without those that the run never held.
class AddressAxis {
public:
    explicit AddressAxis(const RunHistory& history);

    [[nodiscard]] Bytes height() const { return height_; }
    /// Where the extent starts. One that was never held goes to the nearest place below.
    [[nodiscard]] Bytes place_of(const Extent& extent) const;

private:
    struct Band {
        Uint128 start = 0;
        Uint128 end = 0;
        Bytes place;
    };

    [[nodiscard]] Uint128 address_of(const Extent& extent) const;

    std::span<const Address> addresses_;
    std::vector<Band> bands_;
    Bytes height_;
};

} // namespace allocsim
