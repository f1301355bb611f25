#include "sim/studies/plan/solver/part.hpp"

#include <numeric>
#include <set>

namespace allocsim::planning {
namespace {

/// Pieces within pieces cost a pass and a copy each, so a deep or a large nest is left whole.
constexpr unsigned kDeepestSplit = 64;
constexpr std::size_t kMostItemsSplitAgain = 2'000'000;
/// Each costs a pass too.
constexpr std::size_t kMostAlignsBounded = 16;

/// Divides every size and fixed offset. Each alignment divides it, or is a multiple of it.
Bytes grain_of(std::span<const Buffer> buffers) {
    std::uint64_t grain = 0;
    for (const Buffer& buffer : buffers) {
        if (buffer.size > 0_B) {
            grain = std::gcd(std::gcd(grain, raw(buffer.size)), raw(buffer.fixed.value_or(Offset{})));
        }
    }
    for (std::uint64_t before = 0; grain != before;) {
        before = grain;
        for (const Buffer& buffer : buffers) {
            grain = grain % raw(buffer.align) == 0 ? grain : std::gcd(grain, raw(buffer.align));
        }
    }
    return Bytes{std::max<std::uint64_t>(grain, 1)};
}

Item item_of(const Buffer& buffer, std::uint32_t index, Bytes grain) {
    return {.span = buffer.stays.front().hull(buffer.stays.back()),
            .size = raw(buffer.size) / raw(grain),
            .align = std::max<Grains>(raw(buffer.align) / raw(grain), 1),
            .fixed = buffer.fixed ? std::optional{raw(*buffer.fixed) / raw(grain)} : std::nullopt,
            .broken_stays = buffer.stays.size() > 1 ? buffer.stays : std::vector<Span>{},
            .buffer = index};
}

/// Restates the items' times as sections, and returns how many there are.
std::uint32_t number_sections(std::vector<Item>& items) {
    Span whole = items.front().span;
    for (const Item& item : items) {
        whole = whole.hull(item.span);
    }
    constexpr std::uint32_t kStarts = 1;
    constexpr std::uint32_t kEnds = 2;
    std::vector<std::uint32_t> instants(whole.length() + std::size_t{1});
    for (const Item& item : items) {
        for (const Span stay : item.stays()) {
            instants[stay.first - whole.first] |= kStarts;
            instants[stay.end - whole.first] |= kEnds;
        }
    }
    std::uint32_t sections = 0;
    bool is_growing = false;
    for (std::uint32_t& instant : instants) {
        if ((instant & kEnds) != 0 && is_growing) {
            ++sections;
            is_growing = false;
        }
        is_growing = is_growing || (instant & kStarts) != 0;
        instant = sections;
    }
    const auto restate = [&](Span& span) {
        span = {instants[span.first - whole.first], instants[span.end - whole.first]};
    };
    for (Item& item : items) {
        restate(item.span);
        std::ranges::for_each(item.broken_stays, restate);
    }
    return sections;
}

/// Items at multiples of `align` share no such multiple, so all but the highest count rounded up to it.
Grains aligned_bound(const Part& part, Grains align) {
    constexpr Uint128 kHighestSearched = Uint128{1} << 60U;
    std::vector<Uint128> loads(part.sections() + std::size_t{1});
    Grains most_padding = 0;
    for (const Item& item : part.items) {
        if (item.align % align == 0) {
            const Grains padding = raw(padding_for(Bytes{item.size}, Bytes{align}));
            most_padding = std::max(most_padding, padding);
            for (const Span stay : item.stays()) {
                loads[stay.first] += Uint128{item.size} + padding;
                loads[stay.end] -= Uint128{item.size} + padding;
            }
        }
    }
    std::partial_sum(loads.begin(), loads.end(), loads.begin());
    return saturate(std::min(std::ranges::max(loads) - most_padding, kHighestSearched));
}

Part part_of(std::vector<Item> items, Grains base) {
    Part part{.items = std::move(items), .loads = {}, .base = base};
    part.loads.resize(number_sections(part.items) + std::size_t{1});
    for (const Item& item : part.items) {
        for (const Span stay : item.stays()) {
            part.loads[stay.first] += item.size;
            part.loads[stay.end] -= item.size;
        }
        part.bound = std::max(part.bound, item.fixed.value_or(0) + item.size);
        part.has_constraints = part.has_constraints || item.is_constrained();
        part.has_gaps = part.has_gaps || !item.broken_stays.empty();
    }
    part.loads.pop_back();
    std::partial_sum(part.loads.begin(), part.loads.end(), part.loads.begin());
    part.bound = std::max(part.bound, std::ranges::max(part.loads));
    std::set<Grains> aligns;
    for (const Item& item : part.items) {
        if (item.align > 1 && aligns.size() < kMostAlignsBounded && aligns.insert(item.align).second) {
            part.bound = std::max(part.bound, aligned_bound(part, item.align));
        }
    }
    return part;
}

void split_into(Partition& result, std::vector<Item> items, Grains base, unsigned depth);

/// What is live all through a piece can be moved below the rest, unless that would shift an aligned or fixed item.
void add_piece(Partition& result, Part piece, unsigned depth) {
    const Grains base = piece.base;
    Grains top = base;
    if (!piece.has_constraints && depth < kDeepestSplit && depth * piece.items.size() < kMostItemsSplitAgain) {
        const auto is_throughout = [&](const Item& item) {
            return item.span.length() == piece.sections() && item.broken_stays.empty();
        };
        for (const Item& item : piece.items) {
            if (is_throughout(item)) {
                result.offsets[item.buffer] = top;
                top += item.size;
            }
        }
        std::erase_if(piece.items, is_throughout);
    }
    if (top == base) {
        result.parts.push_back(std::move(piece));
        return;
    }
    result.settled_height = std::max(result.settled_height, top);
    split_into(result, std::move(piece.items), top, depth + 1);
}

void split_into(Partition& result, std::vector<Item> items, Grains base, unsigned depth) {
    for (auto first = items.begin(); first != items.end();) {
        auto last = first;
        for (std::uint32_t end = first->span.end; last != items.end() && last->span.first < end; ++last) {
            end = std::max(end, last->span.end);
        }
        add_piece(result, part_of({std::make_move_iterator(first), std::make_move_iterator(last)}, base), depth);
        first = last;
    }
}

} // namespace

Grains Part::height_of(const Layout& layout) const {
    Grains height = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
        height = std::max(height, layout[index] + items[index].size);
    }
    return height;
}

Partition partition(std::span<const Buffer> buffers, bool splits) {
    Partition result{.grain = grain_of(buffers), .parts = {}, .offsets = std::vector<Grains>(buffers.size())};
    std::vector<Item> items;
    items.reserve(buffers.size());
    for (std::uint32_t index = 0; index < buffers.size(); ++index) {
        if (buffers[index].size > 0_B) {
            items.push_back(item_of(buffers[index], index, result.grain));
        }
    }
    // A trace's blocks come in order, and to sort them anyway would copy them many times.
    if (const auto start = [](const Item& item) { return item.span.first; };
        !std::ranges::is_sorted(items, {}, start)) {
        std::ranges::stable_sort(items, {}, start);
    }
    if (splits) {
        split_into(result, std::move(items), 0, 0);
    } else if (!items.empty()) {
        result.parts.push_back(part_of(std::move(items), 0));
    }
    return result;
}

} // namespace allocsim::planning
