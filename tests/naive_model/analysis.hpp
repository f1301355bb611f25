#pragma once

#include "tests/naive_model/engine.hpp"

#include <map>
#include <set>

namespace allocsim::test::model {

struct Fault {
    Number event = 0;
    Number block = 0;
    ViolationKind kind{};

    auto operator<=>(const Fault&) const = default;
};

struct Findings {
    /// All but the digest.
    Metrics metrics;
    /// Each with the blocks that may be named as the other one.
    std::map<Fault, std::set<Number>> faults;
};

Findings analyse(const Scenario& scenario, const Log& log, Number ceiling);

} // namespace allocsim::test::model
