#include "sim/hardware/heaps/real_memory.hpp"

#include "sim/hardware/heaps/cleanup.hpp"
#include "traces/base/errors.hpp"

namespace allocsim {

RealMemory::~RealMemory() {
    for (const auto& segment : segments_) {
        attempt([&] { give_back(segment.second); });
    }
}

Bytes RealMemory::page_size() const {
    const DriverIdentity& identity = driver_.identity();
    const std::optional<Bytes> page = identity.page();
    if (!page) {
        throw MachineError(identity.backend + " cannot map memory page by page, which this strategy needs");
    }
    return *page;
}

std::optional<Segment> RealMemory::reserve(Bytes size) {
    const std::optional<Segment> segment = add(books_.reserve(size), size);
    if (segment) {
        count_usable(Extent::at(segment->id, Offset{}, size));
    }
    return segment;
}

std::optional<Segment> RealMemory::reserve_addresses(Bytes size) {
    const Bytes pages = round_up(size, page_size()).value_or(size);
    return add(books_.reserve_addresses(size), pages);
}

std::optional<Segment> RealMemory::add(std::optional<Segment> booked, Bytes real_size) {
    if (!booked) {
        return std::nullopt;
    }
    const bool is_mappable = booked->is_mappable;
    const std::optional<Address> address =
        figures_.calls[raw(is_mappable ? CallKind::ReserveAddresses : CallKind::Reserve)].measure(
            [&] { return is_mappable ? driver_.reserve_addresses(real_size) : driver_.allocate(real_size); });
    if (!address) {
        books_.release(*booked);
        ++figures_.refusals;
        return std::nullopt;
    }
    const SegmentId id{segments_made_++};
    segments_[id] = {*booked, *address, real_size};
    // The kernel's addresses say nothing of a GPU's, and would only make runs differ.
    return Segment{id, 0, driver_.identity().is_gpu ? *address : booked->address, booked->size, is_mappable};
}

void RealMemory::give_back(const Held& held) {
    if (held.booked.is_mappable) {
        driver_.release_addresses(held.address, held.size);
    } else {
        driver_.free(held.address, held.size);
    }
}

void RealMemory::release(SegmentId segment) {
    const Held& held = segments_.at(segment);
    figures_.calls[raw(held.booked.is_mappable ? CallKind::ReleaseAddresses : CallKind::Release)].measure(
        [&] { give_back(held); });
    discount_usable(Extent::at(segment, Offset{}, held.size));
    books_.release(held.booked);
    segments_.erase(segment);
}

void RealMemory::release_all() {
    for (auto at = segments_.begin(); at != segments_.end(); at = segments_.erase(at)) {
        give_back(at->second);
    }
}

Range RealMemory::own_pages(const Extent& extent) const {
    const Bytes page = page_size();
    const auto is_shared = [&](Offset start) {
        bool is_used = false;
        usable_.visit(Extent::at(extent.segment, start, page), [&](const auto& /*entry*/) {
            is_used = true;
            return false;
        });
        return is_used;
    };
    const auto page_of = [&](std::uint64_t offset) { return Offset{offset - remainder_of(offset, page)}; };
    const Offset first = page_of(raw(extent.range.start));
    const Offset last = page_of(raw(extent.range.end) - 1);
    return {is_shared(first) ? first + page : first, is_shared(last) ? last : last + page};
}

bool RealMemory::map(const Extent& extent) {
    const Held& held = segments_.at(extent.segment);
    if (!books_.map(held.booked, extent.range.start, extent.range.length())) {
        return false;
    }
    const Range pages = own_pages(extent);
    if (!figures_.calls[raw(CallKind::Map)].measure(
            [&] { return pages.empty() || driver_.map(held.address + pages.start, pages.length()); })) {
        books_.unmap(held.booked, extent.range.start, extent.range.length());
        ++figures_.refusals;
        return false;
    }
    count_usable(extent);
    return true;
}

void RealMemory::unmap(const Extent& extent) {
    const Held& held = segments_.at(extent.segment);
    discount_usable(extent);
    books_.unmap(held.booked, extent.range.start, extent.range.length());
    const Range pages = own_pages(extent);
    figures_.calls[raw(CallKind::Unmap)].measure([&] {
        if (!pages.empty()) {
            driver_.unmap(held.address + pages.start, pages.length());
        }
    });
}

void RealMemory::count_usable(const Extent& extent) {
    usable_.insert(extent, {});
    held_ += extent.range.length();
    if (held_ > most_held_) {
        most_held_ = held_;
        figures_.free_at_peak = driver_.memory().free;
    }
}

void RealMemory::discount_usable(const Extent& extent) {
    usable_.carve(extent, [this](const auto& piece) {
        held_ -= piece.extent.range.length();
        return true;
    });
}

std::optional<Address> RealMemory::locate(const Extent& extent) const {
    Offset reached = extent.range.start;
    usable_.visit(extent, [&](const auto& usable) {
        const bool continues = usable.extent.range.start <= reached;
        reached = continues ? usable.extent.range.end : reached;
        return continues;
    });
    if (extent.range.empty() || reached < extent.range.end) {
        return std::nullopt;
    }
    return segments_.at(extent.segment).address + extent.range.start;
}

} // namespace allocsim
