#include "sim/studies/plan/solver/valleys.hpp"

namespace allocsim::planning {
namespace {

constexpr std::uint32_t kSectionsInGroup = 32;
constexpr double kHopelessCost = -2;
constexpr double kForcedCost = -1;

} // namespace

Valleys::Valleys(const Part& part, const SectionIndex& index, Skyline& skyline, const Weights& weights, Focus focus,
                 const Techniques& techniques)
    : part_(part), index_(index), skyline_(skyline), weights_(weights), focus_(focus),
      bounds_fill_(techniques.fill_bound), bids_(part.sections()),
      group_bids_((part.sections() + kSectionsInGroup - 1) / kSectionsInGroup), tallies_(part.loads.size() + 1) {}

std::optional<Valleys::Choice> Valleys::choose() {
    refresh(skyline_.take_changed());
    skyline_.work += group_bids_.size();
    const Bid best = std::ranges::min(group_bids_, {}, &Bid::cost);
    if (best.cost == Bid{}.cost) {
        return std::nullopt;
    }
    return Choice{run_from(best.first), best.section, best.cost == kHopelessCost};
}

void Valleys::refresh(Span changed) {
    // The neighbours have new walls.
    std::uint32_t first = changed.first - (changed.first > 0 ? 1 : 0);
    while (skyline_.is_joined(first) && skyline_.level(first - 1) == skyline_.level(first)) {
        --first;
    }
    std::uint32_t end = first;
    while (end <= changed.end && end < part_.sections()) {
        const Valley run = run_from(end);
        std::fill_n(bids_.begin() + end, run.span.length(), Bid{});
        if (run.level < run.rim()) {
            bids_[end] = survey(run);
        }
        end = run.span.end;
    }
    for (std::uint32_t group = first / kSectionsInGroup; group * kSectionsInGroup < end; ++group) {
        const std::span<const Bid> rest = std::span(bids_).subspan(std::size_t{group} * kSectionsInGroup);
        group_bids_[group] =
            std::ranges::min(rest.first(std::min<std::size_t>(kSectionsInGroup, rest.size())), {}, &Bid::cost);
    }
    skyline_.work += 2 * Work{end - first} + kSectionsInGroup;
}

Valley Valleys::run_from(std::uint32_t first) const {
    const Level level = skyline_.level(first);
    std::uint32_t end = first + 1;
    while (skyline_.is_joined(end) && skyline_.level(end) == level) {
        ++end;
    }
    return {.span = {first, end},
            .level = level,
            .left = skyline_.is_joined(first) ? skyline_.level(first - 1) : kNoLevel,
            .right = skyline_.is_joined(end) ? skyline_.level(end) : kNoLevel};
}

Valleys::Bid Valleys::survey(const Valley& valley) {
    const Span span = valley.span;
    Bid best{.section = span.first, .first = span.first};
    if (is_closed(valley.level)) {
        best.cost = kForcedCost;
        return best;
    }
    std::fill_n(tallies_.begin() + span.first, span.length(), Tally{});
    for_each_inside(valley, [&](std::uint32_t index) {
        const Item& item = part_.items[index];
        tallies_[item.span.first].size += item.size;
        ++tallies_[item.span.first].count;
        tallies_[item.span.end].size -= item.size;
        --tallies_[item.span.end].count;
    });
    skyline_.work += 3 * Work{span.length()};
    // Up to the rim, a section holds only items that lie wholly in the valley.
    const Grains depth =
        bounds_fill_ && valley.rim() != kNoLevel ? height_at(valley.rim() + 1) - height_at(valley.level) : 0;
    Tally inside;
    for (std::uint32_t section = span.first; section < span.end; ++section) {
        inside.size += tallies_[section].size;
        inside.count += tallies_[section].count;
        if (inside.size + skyline_.slack(section) < depth) {
            return {kHopelessCost, section, span.first};
        }
        if (const double cost = cost_of(section, inside.count); cost < best.cost) {
            best = {cost, section, span.first};
        }
    }
    return best;
}

/// No product is added to anything, so no compiler can fuse two roundings, and every machine chooses alike.
double Valleys::cost_of(std::uint32_t section, std::uint32_t items) const {
    const Grains slack = skyline_.slack(section);
    const double options = items + (slack > 0 ? 1 : 0);
    if (options <= 1) {
        return kForcedCost;
    }
    const auto bound = static_cast<double>(part_.bound);
    const double looseness = static_cast<double>(slack) / bound;
    const auto height = static_cast<double>(height_at(skyline_.level(section)));
    const double weight = weights_[section] + 1.0;
    switch (focus_) {
    case Focus::FewestOptions:
        return (options + looseness) / weight;
    case Focus::TightAndLow:
        return options * (0.01 + looseness) * (0.1 + height / bound) / weight;
    case Focus::Lowest:
        break;
    }
    return height + (options / 100 + looseness) / (1000 * weight);
}

} // namespace allocsim::planning
