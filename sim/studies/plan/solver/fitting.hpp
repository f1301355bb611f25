#pragma once

#include "sim/studies/plan/solver/part.hpp"

namespace allocsim::planning {

/// Positions of a part's items, each once.
using Order = std::vector<std::uint32_t>;

/// What comes of placing a part's items one by one.
struct Fitting {
    /// Empty if an item would end beyond 64 bits, or if it was stopped.
    std::optional<Layout> layout;
    Work work = 0;
};

/// Tells a fitting when to give up. It looks only now and then, so a small one always finishes.
class Allowance {
public:
    Allowance() = default;
    Allowance(Work most, ShouldStop should_stop) : most_(most), should_stop_(std::move(should_stop)) {}

    bool ends_at(Work work) {
        if (work < next_look_) {
            return false;
        }
        next_look_ = work + kWorkBetweenLooks;
        return work > most_ || should_stop_();
    }

private:
    static constexpr Work kWorkBetweenLooks = 1'000'000;

    Work most_ = kMaxUint64;
    ShouldStop should_stop_ = [] { return false; };
    Work next_look_ = kWorkBetweenLooks;
};

} // namespace allocsim::planning
