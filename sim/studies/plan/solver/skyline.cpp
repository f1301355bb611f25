#include "sim/studies/plan/solver/skyline.hpp"

#include <numeric>

namespace allocsim::planning {

SectionIndex::SectionIndex(const Part& part) : cell_starts_(part.loads.size() + 1), firsts_(part.loads.size() + 1) {
    for (const Item& item : part.items) {
        ++firsts_[item.span.first + 1];
        for (std::uint32_t section = item.span.first; section < item.span.end; ++section) {
            ++cell_starts_[section + 1];
        }
    }
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    std::partial_sum(cell_starts_.begin(), cell_starts_.end(), cell_starts_.begin());
    cells_.resize(cell_starts_.back());
    std::vector<std::size_t> next = cell_starts_;
    // The latest first: they tend to be short, and so to lie low.
    for (auto item = static_cast<std::uint32_t>(part.items.size()); item-- > 0;) {
        for (std::uint32_t section = part.items[item].span.first; section < part.items[item].span.end; ++section) {
            cells_[next[section]++] = item;
        }
    }
}

Skyline::Skyline(const Part& part, const SectionIndex& index, Grains capacity, bool propagates)
    : part_(part), index_(index), capacity_(capacity), propagates_(propagates), changed_{0, part.sections()},
      lows_(part.items.size()), offsets_(part.items.size()), levels_(part.sections()),
      unplaced_sizes_(part.loads.size() + 1), crossings_(part.loads.size() + 1), topmost_(part.sections(), kNoItem),
      lowest_(part.sections()) {
    for (const Item& item : part.items) {
        spans_.push_back(item.span);
        unplaced_sizes_[item.span.first] += item.size;
        unplaced_sizes_[item.span.end] -= item.size;
        ++crossings_[item.span.first + 1];
        --crossings_[item.span.end];
    }
    std::partial_sum(unplaced_sizes_.begin(), unplaced_sizes_.end(), unplaced_sizes_.begin());
    std::partial_sum(crossings_.begin(), crossings_.end(), crossings_.begin());
    for (std::uint32_t section = 0; section < part.sections(); ++section) {
        lowest_[section] = index.live_in(section).front();
    }
}

bool Skyline::place(std::uint32_t item) {
    const Item& placed = part_.items[item];
    const Span span = placed.span;
    offsets_[item] = placed.fixed.value_or(placed.aligned(height_at(lows_[item])));
    trail_.push_back({lows_[item], item, Changed::Placement});
    lows_[item] = kNoLevel;
    ++placed_count_;
    for (std::uint32_t section = span.first; section < span.end; ++section) {
        unplaced_sizes_[section] -= placed.size;
        crossings_[section] -= section > span.first ? 1 : 0;
        trail_.push_back({topmost_[section], section, Changed::Topmost});
        topmost_[section] = item;
    }
    return lift(span, level_at(top_of(item)));
}

void Skyline::unplace(std::uint32_t item) {
    --placed_count_;
    const Span span = spans_[item];
    for (std::uint32_t section = span.first; section < span.end; ++section) {
        unplaced_sizes_[section] += part_.items[item].size;
        crossings_[section] += section > span.first ? 1 : 0;
    }
}

bool Skyline::lift(Span sections, Level level) {
    work += 4 * Work{sections.length()};
    changed_ = changed_.hull(sections);
    for (std::uint32_t section = sections.first; section < sections.end; ++section) {
        if (!set_level(section, level, Changed::LiftedLevel)) {
            return false;
        }
    }
    Span affected = sections;
    return lift_items(sections, level, affected) && (!propagates_ || follow_items(affected, level));
}

bool Skyline::set_level(std::uint32_t section, Level level, Changed how) {
    trail_.push_back({levels_[section], section, how});
    levels_[section] = unplaced_sizes_[section] == 0 ? kNoLevel : level;
    if (level > level_at(capacity_ - unplaced_sizes_[section])) {
        conflict = {section, section + 1};
        return false;
    }
    return true;
}

bool Skyline::lift_items(Span sections, Level level, Span& affected) {
    bool fits = true;
    const auto lift_item = [&](std::uint32_t item) {
        if (lows_[item] >= level) {
            return;
        }
        trail_.push_back({lows_[item], item, Changed::Low});
        lows_[item] = level;
        affected = affected.hull(spans_[item]);
        if (part_.has_constraints) {
            const Item& lifted = part_.items[item];
            if (lifted.aligned(height_at(level + 1)) > lifted.fixed.value_or(capacity_ - lifted.size)) {
                const std::uint32_t shared = std::max(sections.first, lifted.span.first);
                conflict = {shared, shared + 1};
                fits = false;
            }
        }
    };
    const std::span<const std::uint32_t> live = index_.live_in(sections.first);
    const Span later = index_.starting_in({sections.first + 1, sections.end});
    std::ranges::for_each(live, lift_item);
    for (std::uint32_t item = later.first; item < later.end; ++item) {
        lift_item(item);
    }
    work += live.size() + later.length();
    return fits;
}

/// A section is no lower than the lowest of its unplaced items.
bool Skyline::follow_items(Span sections, Level below) {
    work += sections.length();
    for (std::uint32_t section = sections.first; section < sections.end; ++section) {
        const Level level = levels_[section];
        if (level > below || lows_[lowest_[section]] == level) {
            continue;
        }
        Level least = kNoLevel;
        for (const std::uint32_t item : index_.live_in(section)) {
            ++work;
            if (lows_[item] < least) {
                least = lows_[item];
                lowest_[section] = item;
                if (least == level) {
                    break;
                }
            }
        }
        if (least > level) {
            changed_ = changed_.hull({section, section + 1});
            if (!set_level(section, least, Changed::DerivedLevel)) {
                return false;
            }
        }
    }
    return true;
}

/// Each unplaced item of the section reaches a wall of that level on one side or the other.
void Skyline::blame_walls(std::uint32_t section, Level level) {
    std::uint32_t left = section;
    while (is_joined(left) && levels_[left] < level) {
        --left;
    }
    std::uint32_t right = section;
    while (is_joined(right + 1) && levels_[right] < level) {
        ++right;
    }
    const bool has_left = levels_[left] >= level;
    const bool has_right = levels_[right] >= level;
    const std::span<const std::uint32_t> live = index_.live_in(section);
    work += right - left;
    if (has_left && has_right && conflict.contains(left) && conflict.contains(right)) {
        return;
    }
    work += live.size();
    bool all_reach_left = has_left;
    bool all_reach_right = has_right;
    for (const std::uint32_t item : live) {
        all_reach_left &= is_placed(item) || spans_[item].first <= left;
        all_reach_right &= is_placed(item) || spans_[item].end > right;
    }
    const Span to_left = conflict.hull({left, section});
    const Span to_right = conflict.hull({section, right + 1});
    if (all_reach_left && (!all_reach_right || to_left.length() <= to_right.length())) {
        conflict = to_left;
    } else {
        conflict = all_reach_right ? to_right : to_left.hull(to_right);
    }
}

bool Skyline::undo(std::size_t mark) {
    bool is_touched = false;
    work += trail_.size() - mark;
    for (; trail_.size() > mark; trail_.pop_back()) {
        const Change change = trail_.back();
        switch (change.what) {
        case Changed::Placement:
            unplace(change.index);
            [[fallthrough]];
        case Changed::Low:
            lows_[change.index] = change.before;
            break;
        case Changed::Topmost:
            topmost_[change.index] = static_cast<std::uint32_t>(change.before);
            is_touched = is_touched || conflict.contains(change.index);
            break;
        case Changed::LiftedLevel:
            levels_[change.index] = change.before;
            changed_ = changed_.hull({change.index, change.index + 1});
            is_touched = is_touched || conflict.contains(change.index);
            break;
        case Changed::DerivedLevel:
            const Level derived = std::exchange(levels_[change.index], change.before);
            changed_ = changed_.hull({change.index, change.index + 1});
            if (conflict.contains(change.index)) {
                blame_walls(change.index, derived);
            }
            break;
        }
    }
    return is_touched;
}

} // namespace allocsim::planning
