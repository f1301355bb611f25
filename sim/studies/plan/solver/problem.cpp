#include "sim/studies/plan/solver/problem.hpp"

#include <map>
#include <numeric>
#include <tuple>

namespace allocsim::planning {

Uint128 max_load_of(std::span<const Buffer> buffers) {
    std::uint32_t end = 0;
    for (const Buffer& buffer : buffers) {
        end = std::max(end, buffer.stays.back().end);
    }
    std::vector<Uint128> changes(end + std::size_t{1});
    for (const Buffer& buffer : buffers) {
        for (const Span stay : buffer.stays) {
            changes[stay.first] += raw(buffer.size);
            changes[stay.end] -= raw(buffer.size);
        }
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    return std::ranges::max(changes);
}

std::optional<Clash> find_clash(std::span<const Buffer> buffers) {
    // Time, whether it arrives, buffer, offset.
    std::vector<std::tuple<std::uint32_t, bool, std::uint32_t, Offset>> edges;
    for (std::uint32_t index = 0; index < buffers.size(); ++index) {
        const Buffer& buffer = buffers[index];
        if (!buffer.fixed) {
            continue;
        }
        const Offset offset = *buffer.fixed;
        if (!is_multiple(offset, buffer.align)) {
            return Clash{Clash::Kind::Misaligned, index};
        }
        if (!checked_add(offset - Offset{}, buffer.size)) {
            return Clash{Clash::Kind::BeyondAddresses, index};
        }
        for (const Span stay : buffer.size > 0_B ? std::span(buffer.stays) : std::span<const Span>{}) {
            edges.emplace_back(stay.first, true, index, offset);
            edges.emplace_back(stay.end, false, index, offset);
        }
    }
    std::ranges::sort(edges);
    std::map<Offset, std::uint32_t> live;
    for (const auto& [time, arrives, index, offset] : edges) {
        if (!arrives) {
            live.erase(offset);
            continue;
        }
        if (const auto above = live.lower_bound(offset + buffers[index].size); above != live.begin()) {
            const auto [start, other] = *std::prev(above);
            if (start + buffers[other].size > offset) {
                return Clash{Clash::Kind::Overlap, index, other};
            }
        }
        live.emplace(offset, index);
    }
    return std::nullopt;
}

} // namespace allocsim::planning
