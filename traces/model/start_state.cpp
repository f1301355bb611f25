#include "traces/model/start_state.hpp"

#include "traces/base/errors.hpp"
#include "traces/model/trace.hpp"

#include <fmt/format.h>

#include <numeric>

namespace allocsim {
namespace {

[[noreturn]] void refuse_range(std::string_view what, const AddressRange& range, std::string_view problem) {
    throw InputError(fmt::format("the {} of {} bytes at {} {}", what, raw(range.size), raw(range.address), problem));
}

/// Each part lies in one of `wholes`, above the part before it.
void check_parts(std::string_view what, std::span<const AddressRange> parts, std::span<const AddressRange> wholes) {
    auto whole = wholes.begin();
    Address floor{};
    for (const AddressRange& part : parts) {
        if (part.size == 0_B || part.address < floor) {
            refuse_range(what, part, "is empty, out of order, or overlaps another");
        }
        whole = std::find_if(whole, wholes.end(), [&](const AddressRange& range) { return range.contains(part); });
        if (whole == wholes.end()) {
            refuse_range(what, part, "lies outside its segment's memory");
        }
        floor = part.end();
    }
}

template <class T>
void permute_start(Column<T>& column, const std::vector<std::size_t>& sources) {
    const std::vector<T> old(column.begin(), column.begin() + sources.size());
    for (std::size_t index = 0; index < sources.size(); ++index) {
        column[index] = old[sources[index]];
    }
}

} // namespace

std::size_t StartState::block_count() const {
    return std::transform_reduce(segments.begin(), segments.end(), std::size_t{0}, std::plus{},
                                 [](const StartSegment& segment) { return segment.blocks.size(); });
}

Bytes StartState::reserved() const {
    Bytes total;
    for (const StartSegment& segment : segments) {
        for (const AddressRange& run : segment.memory()) {
            total += run.size;
        }
    }
    return total;
}

void check_start_state(const StartState& start) {
    constexpr AddressRange kAllAddresses{Address{}, Bytes{kMaxUint64}};
    std::vector<AddressRange> held;
    for (const StartSegment& segment : start.segments) {
        check_parts("segment", {&segment.range, 1}, {&kAllAddresses, 1});
        check_parts("mapped run", segment.mapped, {&segment.range, 1});
        check_parts("block", segment.blocks, segment.memory());
        std::ranges::copy(segment.memory(), std::back_inserter(held));
    }
    std::ranges::sort(held, {}, &AddressRange::address);
    check_parts("segment", held, {&kAllAddresses, 1});
}

void order_start_state(Trace& trace, AddressOrder order) {
    if (!trace.header.start) {
        return;
    }
    std::vector<std::pair<StartSegment, std::size_t>> with_first_event;
    std::size_t events = 0;
    for (StartSegment& segment : trace.header.start->segments) {
        const std::size_t first = std::exchange(events, events + segment.blocks.size());
        with_first_event.emplace_back(std::move(segment), first);
    }
    std::ranges::stable_sort(with_first_event, {}, [order](const auto& entry) {
        const std::uint64_t address = raw(entry.first.range.address);
        return order == AddressOrder::Rising ? address : ~address;
    });

    trace.header.start->segments.clear();
    std::vector<std::size_t> sources;
    for (auto& [segment, first] : with_first_event) {
        for (std::size_t block = 0; block < segment.blocks.size(); ++block) {
            sources.push_back(first + block);
        }
        trace.header.start->segments.push_back(std::move(segment));
    }
    permute_start(trace.events, sources);
    permute_start(trace.name_values, sources);
    permute_start(trace.name_kinds, sources);
    permute_start(trace.addresses, sources);
}

} // namespace allocsim
