#pragma once

#include "sim/studies/plan/solver/solver.hpp"
#include "sim/studies/shared/prepared_trace.hpp"
#include "traces/model/trace.hpp"

namespace allocsim {

/// Effort is counted in these, and so many of them are the default.
inline constexpr std::uint64_t kStepsInEffort = 1'000'000;
inline constexpr std::uint64_t kEffortToMinimise = 2000;
/// More, since giving up leaves the user with nothing.
inline constexpr std::uint64_t kEffortToFit = 20'000;

/// What to make of the `offset` column of interval CSV. A recording's addresses never bind.
enum class GivenOffsets : bool { Ignored, Fixed };

/// Where each block of a trace goes, in one range of memory.
struct Plan {
    /// It speaks of buffers. The blocks of an interval CSV row with gaps are one buffer.
    planning::Solution solution;
    std::optional<Bytes> capacity;
    /// By buffer.
    std::vector<BlockId> first_blocks{};
    std::size_t fixed_buffers = 0;
    /// By block, if the solution has a height.
    std::vector<Offset> offsets{};
    /// For a compiled program: of the compiler's own layout, unless that has an overlap.
    std::optional<Bytes> compiled_height{};

    [[nodiscard]] bool fits() const { return solution.answer == planning::Answer::Fits; }
};

/// Each block keeps its bytes for its `Lifetime`. A plan with a height has passed the verifier.
Plan make_plan(const Trace& trace, GivenOffsets given, const planning::SolverOptions& options);

struct PlanRequest {
    TraceSource source;
    /// Its capacity is the whole device's. Its effort and its progress are not read.
    planning::SolverOptions solver{};
    /// In `kStepsInEffort`. Under a time limit there is none by default.
    std::optional<std::uint64_t> effort{};
    GivenOffsets given = GivenOffsets::Fixed;
    std::optional<Nanos> retire_lag{};
};

struct PlanResult {
    PreparedTrace prepared;
    Plan plan;
};

/// The lowest layout of a trace's blocks, or one within a capacity. Throws InputError.
PlanResult study(const PlanRequest& request, const Listener& listener = {});

} // namespace allocsim
