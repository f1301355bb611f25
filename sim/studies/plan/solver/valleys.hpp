#pragma once

#include "sim/studies/plan/solver/skyline.hpp"
#include "sim/studies/plan/solver/techniques.hpp"

namespace allocsim::planning {

/// By section: how often the search has failed there. It turns to such sections first.
using Weights = std::vector<std::uint32_t>;

/// Joined sections of one level, with higher ones or none on both sides. Only here can an item be placed for good.
struct Valley {
    Span span;
    Level level = 0;
    /// `kNoLevel` on a side that no unplaced item crosses.
    Level left = kNoLevel;
    Level right = kNoLevel;

    [[nodiscard]] Level rim() const { return std::min(left, right); }
    [[nodiscard]] Span with_walls() const {
        return {span.first - (left != kNoLevel ? 1 : 0), span.end + (right != kNoLevel ? 1 : 0)};
    }
};

/// What makes a section the next to be decided.
enum class Focus : std::uint8_t { FewestOptions, TightAndLow, Lowest };

/// The valleys of a skyline, and which section of them to decide next. Looks again only where the skyline has changed.
class Valleys {
public:
    struct Choice {
        Valley valley;
        std::uint32_t section = 0;
        /// What is inside the valley cannot fill it far enough.
        bool is_hopeless = false;
    };

    Valleys(const Part& part, const SectionIndex& index, Skyline& skyline, const Weights& weights, Focus focus,
            const Techniques& techniques);

    /// Empty once every item is placed.
    std::optional<Choice> choose();

    /// Calls `visit` with the position of each unplaced item that lies wholly in the valley.
    template <class Visit>
    void for_each_inside(const Valley& valley, Visit visit) {
        const Span starting = index_.starting_in(valley.span);
        skyline_.work += starting.length();
        for (std::uint32_t item = starting.first; item < starting.end; ++item) {
            if (skyline_.low(item) == valley.level) {
                visit(item);
            }
        }
    }

private:
    /// A valley's best section. The cheapest is chosen.
    struct Bid {
        double cost = std::numeric_limits<double>::infinity();
        std::uint32_t section = 0;
        std::uint32_t first = 0;
    };

    struct Tally {
        Grains size = 0;
        std::uint32_t count = 0;
    };

    void refresh(Span changed);
    /// The run of one level that starts there; a valley unless its rim is lower.
    [[nodiscard]] Valley run_from(std::uint32_t first) const;
    Bid survey(const Valley& valley);
    [[nodiscard]] double cost_of(std::uint32_t section, std::uint32_t items) const;

    const Part& part_;
    const SectionIndex& index_;
    Skyline& skyline_;
    const Weights& weights_;
    Focus focus_;
    bool bounds_fill_;
    /// By the first section of a valley.
    std::vector<Bid> bids_;
    /// The cheapest of each group of `bids_`.
    std::vector<Bid> group_bids_;
    std::vector<Tally> tallies_;
};

} // namespace allocsim::planning
