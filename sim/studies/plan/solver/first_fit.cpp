#include "sim/studies/plan/solver/first_fit.hpp"

#include <bit>

namespace allocsim::planning {
namespace {

struct Taken {
    Grains start = 0;
    Grains end = 0;
};

/// Rising, and merged where they touch.
using TakenList = std::vector<Taken>;

/// The offsets that are taken at each time, as a binary tree over the sections. An item meets thousands of others in a
/// large trace, but only a few lists, in which neighbours have long been merged.
class Occupancy {
public:
    explicit Occupancy(std::uint32_t sections)
        : leaves_(std::bit_ceil(std::size_t{sections})), throughout_(leaves_), sometime_(2 * leaves_) {}

    std::optional<Grains> lowest_gap(const Item& item) {
        cursors_.clear();
        const auto consult = [&](const TakenList& list) {
            if (!list.empty()) {
                cursors_.emplace_back(list);
            }
        };
        for (const Span stay : item.stays()) {
            visit(
                stay, [&](std::size_t node) { consult(sometime_[node]); },
                [&](std::size_t node) { consult(throughout_[node]); });
        }
        const Grains highest = kMaxUint64 - item.size;
        Grains offset = 0;
        for (bool has_moved = true; has_moved && offset <= highest;) {
            const Grains before = offset;
            for (std::span<const Taken>& rest : cursors_) {
                offset = pass(rest, item, offset);
            }
            work += 2 * cursors_.size();
            has_moved = offset != before;
        }
        return offset <= highest ? std::optional{offset} : std::nullopt;
    }

    void take(const Item& item, Grains offset) {
        const Taken taken{offset, offset + item.size};
        const auto inside = [&](std::size_t node) {
            add(sometime_[node], taken);
            if (node < leaves_) {
                add(throughout_[node], taken);
            }
        };
        for (const Span stay : item.stays()) {
            visit(stay, inside, [&](std::size_t node) { add(sometime_[node], taken); });
        }
    }

    Work work = 0;

private:
    /// Calls `inside` for the largest nodes within the span, and `above` for their ancestors.
    template <class Inside, class Above>
    void visit(Span span, Inside inside, Above above) const {
        const std::size_t first = leaves_ + span.first;
        const std::size_t end = leaves_ + span.end;
        for (std::size_t left = first, right = end; left < right; left /= 2, right /= 2) {
            if (left % 2 != 0) {
                inside(left++);
            }
            if (right % 2 != 0) {
                inside(--right);
            }
        }
        for (unsigned up = 1; (first >> up) > 0; ++up) {
            const bool cuts_left = (first >> up) << up != first;
            if (cuts_left) {
                above(first >> up);
            }
            if ((end >> up) << up != end && (!cuts_left || end >> up != first >> up)) {
                above(end >> up);
            }
        }
    }

    /// Moves the offset past what the list has in its way.
    Grains pass(std::span<const Taken>& rest, const Item& item, Grains offset) {
        std::size_t passed = 0;
        for (; passed < rest.size() && (rest[passed].start <= offset || rest[passed].start - offset < item.size);
             ++passed) {
            offset = item.aligned(std::max(offset, rest[passed].end));
        }
        rest = rest.subspan(passed);
        work += 2 * passed;
        return offset;
    }

    void add(TakenList& list, Taken taken) {
        const auto first = std::ranges::lower_bound(list, taken.start, {}, &Taken::end);
        auto last = first;
        for (; last != list.end() && last->start <= taken.end; ++last) {
            taken = {std::min(taken.start, last->start), std::max(taken.end, last->end)};
        }
        work += 20 + (last - first == 1 ? 0 : static_cast<Work>(list.end() - last) / 8);
        if (first == last) {
            list.insert(first, taken);
        } else {
            *first = taken;
            list.erase(first + 1, last);
        }
    }

    std::size_t leaves_;
    /// By node: of the items that are live all through it, but not all through its parent.
    std::vector<TakenList> throughout_;
    /// By node: of those, and of the items that are live in just a part of it.
    std::vector<TakenList> sometime_;
    std::vector<std::span<const Taken>> cursors_;
};

} // namespace

Fitting first_fit(const Part& part, const Order& order, Allowance allowance) {
    Occupancy occupancy(part.sections());
    Layout layout(part.items.size());
    const auto put = [&](std::uint32_t index) {
        const Item& item = part.items[index];
        const std::optional<Grains> offset = item.fixed ? item.fixed : occupancy.lowest_gap(item);
        if (!offset || allowance.ends_at(occupancy.work)) {
            return false;
        }
        layout[index] = *offset;
        occupancy.take(item, *offset);
        return true;
    };
    for (std::uint32_t index = 0; index < part.items.size(); ++index) {
        if (part.items[index].fixed && !put(index)) {
            return {.layout = {}, .work = occupancy.work};
        }
    }
    for (const std::uint32_t index : order) {
        if (!part.items[index].fixed && !put(index)) {
            return {.layout = {}, .work = occupancy.work};
        }
    }
    return {std::move(layout), occupancy.work};
}

} // namespace allocsim::planning
