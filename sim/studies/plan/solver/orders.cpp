#include "sim/studies/plan/solver/orders.hpp"

#include <array>

namespace allocsim::planning {
namespace {

template <class Key>
Order by_falling(std::size_t count, Key key) {
    // Keys that move with their items stay in the cache.
    using Entry = std::pair<decltype(key(0)), std::uint32_t>;
    std::vector<Entry> entries;
    entries.reserve(count);
    for (std::uint32_t item = 0; item < count; ++item) {
        entries.emplace_back(key(item), item);
    }
    std::ranges::stable_sort(entries, std::greater{}, &Entry::first);
    Order order(count);
    std::ranges::transform(entries, order.begin(), &Entry::second);
    return order;
}

/// By item: the load of the heaviest section in its span.
std::vector<Grains> peaks_of(const Part& part) {
    std::vector<Grains> peaks(part.items.size());
    // The sections that are heavier than all between `from` and them, the farthest first.
    std::vector<std::uint32_t> records;
    std::uint32_t from = part.sections();
    for (std::size_t index = part.items.size(); index-- > 0;) {
        const Span span = part.items[index].span;
        while (from > span.first) {
            --from;
            while (!records.empty() && part.loads[records.back()] <= part.loads[from]) {
                records.pop_back();
            }
            records.push_back(from);
        }
        peaks[index] = part.loads[*std::ranges::upper_bound(records, span.end, std::greater{})];
    }
    return peaks;
}

} // namespace

std::vector<double> merits_of(const Part& part, Merit merit, std::uint64_t noise, std::uint64_t seed) {
    std::vector<double> merits;
    merits.reserve(part.items.size());
    for (const Item& item : part.items) {
        const auto size = static_cast<double>(item.size);
        const double length = item.span.length();
        const std::array<double, kMeritCount> plain{length, size * length, size, size * length * length};
        Random random(Random(seed + item.size).next() + item.span.length());
        merits.push_back(plain.at(raw(merit)) * static_cast<double>(100'000 + random.below(1000 * noise + 1)));
    }
    return merits;
}

Order greedy_order(const Part& part, std::size_t which) {
    using Key = std::pair<Uint128, Grains>;
    constexpr std::size_t kRules = kGreedyOrders / 2;
    const std::vector<Grains> peaks = peaks_of(part);
    return by_falling(part.items.size(), [&](std::uint32_t index) {
        const Item& item = part.items[index];
        const Grains peak = peaks[index];
        const Grains length = item.span.length();
        const std::uint32_t earliness = which < kRules ? part.sections() - item.span.first : item.span.end;
        const std::array<Key, kRules> rules{{{item.size, length},
                                             {peak, item.size},
                                             {peak, length},
                                             {Uint128{item.size} * length, item.size},
                                             {length, item.size},
                                             {earliness, length}}};
        return std::pair{rules.at(which % kRules), earliness};
    });
}

Order order_from_above(const Part& part, const Layout& layout) {
    return by_falling(layout.size(), [&](std::uint32_t item) { return layout[item] + part.items[item].size; });
}

Order promote_the_high(const Part& part, Order order, const Layout& layout, Grains target, Random& random) {
    std::vector<std::uint64_t> places(order.size());
    for (std::size_t place = 0; place < order.size(); ++place) {
        const std::uint32_t item = order[place];
        places[item] = layout[item] + part.items[item].size > target ? random.below(place + 1) : place + 1;
    }
    std::ranges::stable_sort(order, {}, [&](std::uint32_t item) { return places[item]; });
    return order;
}

Order noisy_order(const Part& part, Random& random) {
    const auto merit = static_cast<Merit>(random.below(kMeritCount));
    const std::uint64_t noise = random.log_uniform(10, 1000);
    const std::vector<double> merits = merits_of(part, merit, noise, random.next());
    return by_falling(merits.size(), [&](std::uint32_t item) { return merits[item]; });
}

} // namespace allocsim::planning
