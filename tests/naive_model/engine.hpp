#pragma once

#include "tests/naive_model/allocator.hpp"

#include <variant>

namespace allocsim::test::model {

struct Answered {
    Step request;
    Answer answer;
};

/// The trace gave a granted block up, whether or not the allocator has heard of it yet.
struct Freed {
    Number block = 0;
    Points after;
};

struct Signalled {
    Point point;
};

struct Waited {
    Number queue = 0;
    Point point;
    bool is_imposed = false;
};

struct Stalled {
    Number duration = 0;
};

/// A device call that succeeded.
struct Called {
    CallKind kind{};
    Span span;
};

struct Record {
    Number event = 0;
    std::variant<Answered, Freed, Signalled, Waited, Stalled, Called> what;
};

/// All that happened in a run, in order.
struct Log {
    bool is_fixed_range = false;
    std::vector<Record> records;
};

Log simulate(const Scenario& scenario, const Contender& contender);

/// In the form of `Outcome::placements`.
std::string placements_of(const Log& log);
/// The device calls and stalls, which explain a failed property.
std::string calls_of(const Log& log);

} // namespace allocsim::test::model
