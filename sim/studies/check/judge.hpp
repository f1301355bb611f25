#pragma once

#include "sim/studies/results/results.hpp"

namespace allocsim {

/// How a row stands against its baseline. The first five fail a check.
enum class Standing : std::uint8_t {
    /// A metric rose beyond its tolerance, or a new row has failures or violations.
    Worse,
    /// It could not run, though it could before or is new.
    Broken,
    Vanished,
    /// It could run neither before nor now.
    StillBroken,
    /// It measured nothing, or not what the baseline did.
    Incomparable,
    New,
    /// A metric rose, but within its tolerance.
    Tolerated,
    /// A metric fell and none rose, or it runs again.
    Better,
    Same,
};
inline constexpr auto kStandingNames = std::to_array<std::string_view>(
    {"worse", "broken", "vanished", "still-broken", "incomparable", "new", "tolerated", "better", "same"});

constexpr bool is_regression(Standing standing) { return standing <= Standing::Incomparable; }

/// A judged metric that moved.
struct Change {
    Metric metric{};
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    /// How far it might rise.
    std::uint64_t allowance = 0;
    /// The GPU's own rows.
    const ResultRow* old_gpu = nullptr;
    const ResultRow* new_gpu = nullptr;

    [[nodiscard]] bool is_worse() const { return after > before && after - before > allowance; }
};

/// Why one GPU of a row cannot be held against its baseline.
struct Mismatch {
    enum class Kind : std::uint8_t { NoRequests, OtherProcessor, NewGpu, LostGpu, CutOff, FewerSteps, FewerEvents };

    Kind kind{};
    /// Null on the side that lacks the GPU.
    const ResultRow* old_gpu = nullptr;
    const ResultRow* new_gpu = nullptr;
};

/// It points into the results that were judged.
struct Judgement {
    /// One of the two may be null.
    const ResultRow* before = nullptr;
    const ResultRow* after = nullptr;
    Standing standing = Standing::Same;
    /// By GPU, and then in the order of kMetrics.
    std::vector<Change> changes{};
    std::vector<Mismatch> mismatches{};

    [[nodiscard]] const RowKey& key() const { return (after != nullptr ? after : before)->key; }
};

/// One row against the same row of the baseline. Null stands for a row that is not there.
Judgement judge(const ResultRow* before, const ResultRow* after, const Tolerances& tolerances);

/// Every row of `current` in its order,  and then the rows that vanished.
std::vector<Judgement> judge_all(const Results& baseline, const Results& current, const Tolerances& tolerances);

} // namespace allocsim
