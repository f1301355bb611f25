#pragma once

#include "tests/naive_model/scenario.hpp"

#include <algorithm>

namespace allocsim::test::model {

/// Every signal and wait so far, searched afresh for each question.
class Progress {
public:
    void signal(Point point) { signals_.push_back(point); }
    void wait(Number queue, Point point) { waits_.at(queue).push_back(point); }

    [[nodiscard]] bool is_signalled(Point point) const { return point.value == 0 || reaches(signals_, point); }

    [[nodiscard]] bool is_complete(const Points& frontier) const {
        return std::ranges::all_of(frontier, [&](Point point) { return is_signalled(point); });
    }

    [[nodiscard]] bool is_complete_but_for(Number queue, const Points& frontier) const {
        return std::ranges::all_of(frontier, [&](Point point) { return is_on(queue, point) || is_signalled(point); });
    }

    [[nodiscard]] bool is_safe(const Points& frontier, Number queue) const {
        return std::ranges::all_of(frontier, [&](Point point) {
            return is_on(queue, point) || is_signalled(point) || reaches(waits_.at(queue), point);
        });
    }

private:
    static bool is_on(Number queue, Point point) { return point.timeline % kQueues == queue; }

    static bool reaches(const Points& known, Point point) {
        return std::ranges::any_of(
            known, [&](Point other) { return other.timeline == point.timeline && other.value >= point.value; });
    }

    Points signals_;
    std::array<Points, kQueues> waits_;
};

} // namespace allocsim::test::model
