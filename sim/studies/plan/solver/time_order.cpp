#include "sim/studies/plan/solver/time_order.hpp"

#include "strategies/structures/hole_set.hpp"

#include <tuple>

namespace allocsim::planning {
namespace {

/// A byte of the heap stands for a grain.
HoleSet<BestFit> holes_between_fixed(const Part& part) {
    std::vector<std::pair<Offset, Offset>> fixed;
    for (const Item& item : part.items) {
        if (item.fixed) {
            fixed.emplace_back(Offset{*item.fixed}, Offset{*item.fixed + item.size});
        }
    }
    std::ranges::sort(fixed);
    HoleSet<BestFit> holes(Bytes{kMaxUint64});
    Tile top = HoleSet<BestFit>::kFirst;
    for (const auto& [start, end] : fixed) {
        if (const Offset floor = holes.offset(top); end > floor) {
            const Tile taken = holes.skip(top, std::max(start, floor) - floor);
            top = holes.split(taken, end - holes.offset(taken));
        }
    }
    if (holes.length(top) > 0_B) {
        holes.file(top);
    }
    return holes;
}

/// Looks only at lengths, since each alignment that is asked for would get an index, which slows every change.
Tile take_hole(HoleSet<BestFit>& holes, Bytes size, Bytes align) {
    const Tile tightest = holes.take(size, 1_B);
    if (tightest == Tile::None || aligned_room(holes.range(tightest), align) >= size) {
        return tightest;
    }
    holes.file(tightest);
    const std::optional<Bytes> ample = checked_add(size, align - 1_B);
    return ample ? holes.take(*ample, 1_B) : Tile::None;
}

} // namespace

std::optional<Layout> fit_in_time_order(const Part& part) {
    Layout layout(part.items.size());
    // The first section, how many are left after the end, and the item.
    std::vector<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>> arrivals;
    // The end, and the item.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> departures;
    for (std::uint32_t index = 0; index < part.items.size(); ++index) {
        if (const Item& item = part.items[index]; item.fixed) {
            layout[index] = *item.fixed;
        } else {
            arrivals.emplace_back(item.span.first, part.sections() - item.span.end, index);
            departures.emplace_back(item.span.end, index);
        }
    }
    std::ranges::sort(arrivals);
    std::ranges::sort(departures);

    HoleSet<BestFit> holes = holes_between_fixed(part);
    std::vector<Tile> tiles(part.items.size());
    auto departure = departures.begin();
    for (const auto& [first, sections_after, index] : arrivals) {
        for (; departure->first <= first; ++departure) {
            holes.file(holes.absorb_neighbours(tiles[departure->second]));
        }
        const Bytes size{part.items[index].size};
        const Bytes align{part.items[index].align};
        const Tile hole = take_hole(holes, size, align);
        if (hole == Tile::None) {
            return std::nullopt;
        }
        tiles[index] = holes.skip(hole, padding_for(holes.offset(hole), align));
        holes.trim(tiles[index], size);
        layout[index] = raw(holes.offset(tiles[index]));
    }
    return layout;
}

} // namespace allocsim::planning
