#include "sim/analysis/history/address_axis.hpp"

namespace allocsim {

AddressAxis::AddressAxis(const RunHistory& history) : addresses_(history.addresses) {
    std::vector<std::pair<Uint128, Bytes>> held;
    held.reserve(history.spans.held.size());
    for (const Span& span : history.spans.held) {
        held.emplace_back(address_of(span.extent), span.extent.range.length());
    }
    std::ranges::sort(held, {}, &std::pair<Uint128, Bytes>::first);
    for (const auto& [start, length] : held) {
        if (bands_.empty() || start > bands_.back().end) {
            bands_.push_back({start, start, height_});
        }
        Band& band = bands_.back();
        band.end = std::max(band.end, start + raw(length));
        height_ = saturating_add(band.place, Bytes{saturate(band.end - band.start)});
    }
}

Uint128 AddressAxis::address_of(const Extent& extent) const {
    const std::size_t segment = raw(extent.segment);
    return Uint128{segment < addresses_.size() ? raw(addresses_[segment]) : 0} + raw(extent.range.start);
}

Bytes AddressAxis::place_of(const Extent& extent) const {
    const Uint128 address = address_of(extent);
    const auto above = std::ranges::upper_bound(bands_, address, {}, &Band::start);
    if (above == bands_.begin()) {
        return 0_B;
    }
    const Band& band = *(above - 1);
    return saturating_add(band.place, Bytes{saturate(std::min(address, band.end) - band.start)});
}

} // namespace allocsim
