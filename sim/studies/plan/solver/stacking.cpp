#include "sim/studies/plan/solver/stacking.hpp"

#include "sim/studies/plan/solver/waiting_items.hpp"

#include <queue>

namespace allocsim::planning {
namespace {

/// The top of what has been stacked, as terraces: stretches of sections with one height.
class Terraces {
public:
    struct Terrace {
        Span span;
        Grains height = 0;
    };

    Terraces(std::uint32_t sections, Grains floor) : by_first_(sections + std::size_t{1}), before_(by_first_.size()) {
        put({{0, sections}, floor});
        by_first_[sections].height = kMaxUint64;
    }

    /// The caller must `put` back terraces that cover it.
    Terrace take_lowest() {
        const auto [height, first] = lowest_.top();
        Terrace lowest{{first, first}, height};
        // Its neighbours of the same height come up next.
        for (; !lowest_.empty() && lowest_.top() == Entry{height, lowest.span.end}; lowest_.pop()) {
            lowest.span.end = by_first_[lowest.span.end].span.end;
        }
        return lowest;
    }

    [[nodiscard]] Grains lower_neighbour(Span span) const {
        return std::min(span.first > 0 ? by_first_[before_[span.first]].height : kMaxUint64,
                        by_first_[span.end].height);
    }

    void put(Terrace terrace) {
        if (terrace.span.length() > 0) {
            by_first_[terrace.span.first] = terrace;
            before_[terrace.span.end] = terrace.span.first;
            lowest_.emplace(terrace.height, terrace.span.first);
        }
    }

private:
    using Entry = std::pair<Grains, std::uint32_t>;

    /// Stale where none begins.
    std::vector<Terrace> by_first_;
    /// By the end of a terrace: its first section.
    std::vector<std::uint32_t> before_;
    /// Heights and first sections.
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> lowest_;
};

} // namespace

Fitting stack_up(const Part& part, Order order, Allowance allowance) {
    Layout layout(part.items.size());
    Grains floor = 0;
    for (std::size_t index = 0; index < part.items.size(); ++index) {
        if (const Item& item = part.items[index]; item.fixed) {
            layout[index] = *item.fixed;
            floor = std::max(floor, *item.fixed + item.size);
        }
    }
    if (floor > 0) {
        std::erase_if(order, [&](std::uint32_t index) { return part.items[index].fixed.has_value(); });
    }
    WaitingItems waiting(part, order);
    Terraces terraces(part.sections(), floor);
    while (!waiting.empty()) {
        const auto [span, height] = terraces.take_lowest();
        const std::optional<std::uint32_t> rank = waiting.take_within(span);
        if (!rank) {
            terraces.put({span, terraces.lower_neighbour(span)});
            continue;
        }
        const Item& item = part.items[order[*rank]];
        const Grains offset = item.aligned(height);
        if (offset > kMaxUint64 - item.size || allowance.ends_at(waiting.work)) {
            return {.layout = {}, .work = waiting.work};
        }
        layout[order[*rank]] = offset;
        terraces.put({{span.first, item.span.first}, height});
        terraces.put({item.span, offset + item.size});
        terraces.put({{item.span.end, span.end}, height});
    }
    return {std::move(layout), waiting.work};
}

} // namespace allocsim::planning
