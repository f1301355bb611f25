#pragma once

#include "sim/studies/shared/report.hpp"
#include "tests/support/property.hpp"

// The model is a second, slow reading of the rules. It borrows the product's enums and result types and none of its
// logic, so that the two are unlikely to be wrong in the same way.
namespace allocsim::test::model {

using Number = std::uint64_t;

/// Timelines from this number up are those on which each queue's retire lag counts.
inline constexpr Number kQueues = 4;

constexpr Number rounded_down(Number value, Number unit) { return value / unit * unit; }
constexpr Number rounded_up(Number value, Number unit) { return rounded_down(value + unit - 1, unit); }

struct Point {
    Number timeline = 0;
    Number value = 0;
};

using Points = std::vector<Point>;

struct Step {
    Op op = Op::Trim;
    /// Its number in the file.
    Number event = 0;
    Number time = 0;
    Number queue = 0;
    Number block = 0;
    Number size = 0;
    Number align = 1;
    bool failed = false;
    Points after{};
    /// What a signal reaches, or a wait waits for.
    Point point{};
};

/// A trace and the options to replay it with.
struct Scenario {
    Number capacity = 0;
    Number page_size = 1;
    bool stalls = true;
    Reuse reuse = Reuse::Safe;
    std::optional<Number> retire_lag;
    std::vector<Step> steps;

    [[nodiscard]] Number whole_pages() const { return rounded_down(capacity, page_size); }
};

/// Has no steps yet, and at least 256 bytes in whole pages.
Scenario any_options(Choices& choices);
/// Uses up the choices.
std::vector<Step> any_steps(Choices& choices, Number capacity);

/// With the retire lag applied by the product.
Trace product_trace(const Scenario& scenario);
ReplayOptions product_options(const Scenario& scenario);

/// The options, then the steps in the shorthand that `sketch` reads.
std::string describe(const Scenario& scenario);

} // namespace allocsim::test::model
