#pragma once

#include "sim/studies/plan/solver/problem.hpp"
#include "sim/studies/plan/solver/techniques.hpp"
#include "traces/base/progress.hpp"

namespace allocsim::planning {

struct SolverOptions {
    /// Any layout within it will do. Without one, the lowest is wanted.
    std::optional<Bytes> capacity{};
    /// In steps of the inner loops.
    std::uint64_t effort = 0;
    /// With one, the result depends on the machine.
    std::optional<Nanos> time_limit{};
    /// The result does not depend on it.
    std::size_t jobs = 1;
    Techniques techniques{};
    Progress progress{};
};

enum class Answer : std::uint8_t { Fits, CannotFit, NotFound };

struct Solution {
    Answer answer = Answer::NotFound;
    /// Of the lowest layout that was found, which may exceed the capacity; empty if there is none.
    std::optional<Bytes> height{};
    /// With a height: one for each buffer.
    std::vector<Offset> offsets{};
    /// This and the bound stop at 2^64 - 1.
    Bytes max_load{};
    /// It is proved that no layout is lower.
    Bytes bound{};
    std::optional<Clash> clash{};
    std::uint64_t effort_spent = 0;

    [[nodiscard]] bool is_optimal() const { return height == bound; }
};

/// Gives each buffer an offset, so that those that are live together do not overlap.
Solution solve(std::span<const Buffer> buffers, const SolverOptions& options);

} // namespace allocsim::planning
