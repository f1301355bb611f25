#include "sim/studies/plan/solver/search.hpp"

#include "sim/studies/plan/solver/orders.hpp"

#include <tuple>

namespace allocsim::planning {
namespace {

constexpr Work kWorkBetweenStopChecks = 100'000;
constexpr std::uint64_t kMeritNoise = 30;
constexpr std::uint64_t kFailuresUntilStuck = 50;
/// Above any other.
constexpr int kSnugnessOfFixed = 6;
constexpr Grains kRaises = 16;

/// How one run goes about it. No style suits every problem, so each run draws its own.
struct Style {
    explicit Style(Random random)
        : merit(static_cast<Merit>(random.below(kMeritCount))), focus(static_cast<Focus>(random.below(3))),
          likes_walls(random.below(8) > 0), likes_level_tops(likes_walls && random.below(4) > 0) {}

    Merit merit;
    Focus focus;
    /// Items that touch the valley's walls go first, and among them those that end level with a wall.
    bool likes_walls;
    bool likes_level_tops;
};

/// Each node decides what rests on the floor of one section of a valley: one of the items that lie in the valley, or
/// nothing. That reaches every layout in which no item could be moved down, and each only once.
class Search {
public:
    Search(const Part& part, const SectionIndex& index, const SearchTask& task, const Techniques& techniques,
           Weights& weights)
        : part_(part), task_(task), techniques_(techniques), weights_(weights), style_(Random(task.seed)),
          merits_(merits_of(part, style_.merit, kMeritNoise, task.seed)),
          skyline_(part, index, task.capacity, techniques.propagation),
          valleys_(part, index, skyline_, weights, style_.focus, techniques) {
        skyline_.work = 8 * (part.items.size() + part.sections());
    }

    SearchResult run(const ShouldStop& should_stop) {
        bool is_exhausted = skyline_.is_overloaded();
        for (Work next_check = kWorkBetweenStopChecks; !is_exhausted && skyline_.work < task_.most_work;) {
            const std::optional<Valleys::Choice> choice = valleys_.choose();
            if (!choice) {
                return {.layout = skyline_.layout(), .work = skyline_.work};
            }
            is_exhausted = !((branch(*choice) || retreat()) && descend());
            if (!yield_if_stuck()) {
                break;
            }
            if (skyline_.work >= next_check) {
                next_check = skyline_.work + kWorkBetweenStopChecks;
                if (should_stop()) {
                    break;
                }
            }
        }
        return {
            .layout = {}, .is_exhausted = is_exhausted && skyline_.capacity() == task_.capacity, .work = skyline_.work};
    }

private:
    struct Node {
        std::size_t mark = 0;
        /// Its untried items are those of `options_` from here on, the best last.
        std::size_t first_option = 0;
        Span sections;
        /// The last option, unless it is `kNoLevel`: to lift the sections to this.
        Level lift = kNoLevel;
        /// The sections that decide what the options are, and why those tried so far failed.
        Span conflict;
    };

    struct Candidate {
        int snugness = 0;
        std::uint32_t item = 0;
    };

    [[nodiscard]] bool has_option(const Node& node) const {
        return options_.size() > node.first_option || node.lift != kNoLevel;
    }

    /// Raises the capacity after many dead ends without progress. False if that was to be done, but is not possible.
    bool yield_if_stuck() {
        if (skyline_.placed_count() > most_placed_) {
            most_placed_ = skyline_.placed_count();
            failures_ = 0;
        }
        if (task_.ceiling <= task_.capacity || failures_ < kFailuresUntilStuck) {
            return true;
        }
        failures_ = 0;
        const Grains room = task_.ceiling - skyline_.capacity();
        skyline_.raise_capacity(skyline_.capacity() + std::min(room, (task_.ceiling - task_.capacity) / kRaises + 1));
        return room > 0;
    }

    /// Takes options until one holds. False if there is none left anywhere.
    bool descend() {
        while (!take_option(nodes_.back())) {
            if (!retreat()) {
                return false;
            }
        }
        return true;
    }

    bool take_option(Node& node) {
        if (options_.size() == node.first_option) {
            return skyline_.lift(node.sections, std::exchange(node.lift, kNoLevel));
        }
        const std::uint32_t item = options_.back();
        options_.pop_back();
        return skyline_.place(item);
    }

    /// Goes back to the latest node that had a part in the conflict, and has another option.
    bool retreat() {
        ++failures_;
        blame(skyline_.conflict);
        for (; !nodes_.empty(); nodes_.pop_back()) {
            Node& node = nodes_.back();
            if (skyline_.undo(node.mark) || !techniques_.backjumping) {
                node.conflict = node.conflict.hull(skyline_.conflict);
                if (has_option(node)) {
                    return true;
                }
                skyline_.conflict = node.conflict;
                blame({node.sections.first, node.sections.first + 1});
            }
            options_.resize(node.first_option);
        }
        return false;
    }

    void blame(Span sections) {
        for (std::uint32_t section = sections.first; techniques_.weights && section < sections.end; ++section) {
            ++weights_[section];
        }
    }

    /// Adds a node, or else sets the conflict.
    bool branch(const Valleys::Choice& choice) {
        const Valley& valley = choice.valley;
        Node node{skyline_.mark(), options_.size(), valley.span, kNoLevel, valley.with_walls()};
        if (is_closed(valley.level)) {
            node.lift = would_drown_an_item(valley) ? kNoLevel : valley.rim();
        } else if (!choice.is_hopeless) {
            node.sections = {choice.section, choice.section + 1};
            node.lift = add_options(valley, choice.section) ? valley.level + 1 : kNoLevel;
        }
        if (!has_option(node)) {
            skyline_.conflict = node.conflict;
            return false;
        }
        nodes_.push_back(node);
        return true;
    }

    /// Whether an item fits in what lifting the valley would waste. The layout with the item there is no worse.
    bool would_drown_an_item(const Valley& valley) {
        bool fits = false;
        valleys_.for_each_inside(valley, [&](std::uint32_t index) {
            const Item& item = part_.items[index];
            const Grains offset = item.fixed.value_or(item.aligned(height_at(valley.level)));
            fits = fits || offset + item.size <= height_at(valley.rim());
        });
        return fits && techniques_.dominance;
    }

    /// Returns whether the section can also afford to have nothing on its floor.
    bool add_options(const Valley& valley, std::uint32_t section) {
        // Its lowest item would then reach over the rim, or rest on another item of the valley.
        Grains least_waste = height_at(valley.rim()) - height_at(valley.level);
        std::optional<std::uint32_t> spanning;
        candidates_.clear();
        valleys_.for_each_inside(valley, [&](std::uint32_t index) {
            const Item& item = part_.items[index];
            if (!item.span.contains(section)) {
                least_waste = std::min(least_waste, item.size);
                return;
            }
            spanning = item.span == valley.span ? index : spanning;
            if (!is_afloat(item, valley) && !is_stacked_out_of_order(index, valley)) {
                candidates_.push_back({snugness(item, valley), index});
            }
        });
        skyline_.work += 40 + 12 * candidates_.size();
        if (spanning && valley.rim() == kNoLevel && techniques_.splitting && !part_.has_constraints) {
            options_.push_back(*spanning); // As in `partition`.
            return false;
        }
        add_candidates();
        return least_waste <= skyline_.slack(section);
    }

    void add_candidates() {
        std::ranges::sort(candidates_, {}, [&](Candidate one) { return std::pair{one.snugness, rank(one.item)}; });
        for (std::size_t at = 0; at < candidates_.size(); ++at) {
            if (at + 1 == candidates_.size() || !are_twins(candidates_[at].item, candidates_[at + 1].item)) {
                options_.push_back(candidates_[at].item);
            }
        }
    }

    [[nodiscard]] std::tuple<double, Grains, std::uint32_t> rank(std::uint32_t item) const {
        return {merits_[item], part_.items[item].size, ~item};
    }

    [[nodiscard]] bool are_twins(std::uint32_t one, std::uint32_t other) const {
        const Item& a = part_.items[one];
        const Item& b = part_.items[other];
        return techniques_.symmetry && a.span == b.span && a.size == b.size && a.align == b.align && a.fixed == b.fixed;
    }

    /// Whether there is only waste right below the item.
    bool is_afloat(const Item& item, const Valley& valley) {
        for (std::uint32_t section = item.span.first; section < item.span.end; ++section) {
            ++skyline_.work;
            if (skyline_.top_of(skyline_.topmost(section)) == height_at(valley.level)) {
                return false;
            }
        }
        return techniques_.dominance;
    }

    /// Two items of one span can change places when one lies right on the other, so one order is enough.
    [[nodiscard]] bool is_stacked_out_of_order(std::uint32_t item, const Valley& valley) const {
        const Span span = part_.items[item].span;
        const std::uint32_t below = skyline_.topmost(span.first);
        return techniques_.symmetry && !part_.has_constraints && below != Skyline::kNoItem &&
               part_.items[below].span == span && skyline_.top_of(below) == height_at(valley.level) &&
               rank(below) < rank(item);
    }

    [[nodiscard]] int snugness(const Item& item, const Valley& valley) const {
        const Grains floor = height_at(valley.level);
        const Grains offset = item.fixed.value_or(item.aligned(floor));
        const auto at_wall = [&](bool touches, Level wall) {
            if (!touches || !style_.likes_walls) {
                return 0;
            }
            return style_.likes_level_tops && wall == level_at(offset + item.size) ? 2 : 1;
        };
        if (offset != floor) {
            return item.fixed ? -2 : -1;
        }
        if (item.fixed) {
            return kSnugnessOfFixed;
        }
        // An aligned item has fewer chances than the others.
        return (item.align > 1 ? 1 : 0) + at_wall(item.span.first == valley.span.first, valley.left) +
               at_wall(item.span.end == valley.span.end, valley.right);
    }

    const Part& part_;
    const SearchTask& task_;
    const Techniques& techniques_;
    Weights& weights_;
    Style style_;
    std::vector<double> merits_;
    Skyline skyline_;
    Valleys valleys_;
    std::vector<Node> nodes_;
    std::vector<std::uint32_t> options_;
    std::vector<Candidate> candidates_;
    std::size_t most_placed_ = 0;
    /// Since `most_placed_` last grew.
    std::uint64_t failures_ = 0;
};

} // namespace

SearchResult search(const Part& part, const SectionIndex& index, const SearchTask& task, const Techniques& techniques,
                    Weights& weights, const ShouldStop& should_stop) {
    return Search(part, index, task, techniques, weights).run(should_stop);
}

} // namespace allocsim::planning
