#pragma once

#include "sim/studies/fuzz/shrinker.hpp"

namespace allocsim {

inline constexpr Nanos kDefaultTimeout{1'000'000'000};

/// Runs the many trials of shrinking one failure, each in a process of its own if the strategy may not return.
class Prober {
public:
    Prober(const Target& target, const Checks& checks, Nanos timeout, const Failure& original);

    /// A strategy that cannot start is no failure.
    [[nodiscard]] std::optional<Failure> probe(const Trial& trial) const;
    /// Probes for a hang are impatient. This gives a result of theirs the full time, and returns whether it holds.
    [[nodiscard]] bool confirms(const Counterexample& example) const;

private:
    const Target& target_;
    Checks checks_;
    Nanos timeout_;
    Failure original_;
};

} // namespace allocsim
