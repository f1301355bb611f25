#pragma once

#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

/// Why a row is in a comparison. They are shown in this order.
enum class Role : std::uint8_t {
    /// The exact replay.
    Recording,
    /// The recorded settings, started cold like every other what-if.
    Cold,
    /// Other settings of the recorded allocator.
    Alternative,
    Other,
};
inline constexpr std::array<std::string_view, 4> kRoleNames{"recording", "cold", "alternative", "other"};

/// What only the row of a plan has.
struct PlanFigures {
    Bytes height;
    bool is_optimal = false;
};

struct Row {
    Report report;
    Role role = Role::Other;
    bool is_reference = false;
    std::optional<PlanFigures> plan{};
    /// From 1; 0 for a row that has none.
    std::size_t rank = 0;
};

/// What a comparison's plan leaves to gain.
struct PlanGain : PlanFigures {
    /// The first in rank, if it serves every request safely.
    const Row* best = nullptr;
    /// The footprint of the plan's row, which counts whole pages as the others do.
    Bytes footprint;

    /// Empty if no row is a plan.
    static std::optional<PlanGain> of(std::span<const Row> rows);
};

struct CompareRequest {
    TraceSource source;
    RunConditions conditions{};
    /// If there are none: all that are built in, and the usual alternatives to a recording's settings.
    std::vector<StrategyChoice> strategies{};
    /// Add a row for offsets that are chosen with all lifetimes known.
    bool wants_plan = false;
    bool wants_pictures = false;
    /// Also time each strategy's own calls.
    bool wants_latency = false;
};

/// A strategy that the user named, and that cannot start on this device.
struct NotStarted {
    StrategyChoice strategy;
    std::string reason;
};

struct Comparison {
    PreparedTrace prepared;
    /// By role, and then by rank.
    std::vector<Row> rows;
    std::vector<NotStarted> not_started;
};

/// Which strategy serves a trace best. Throws MachineError, or InputError, also if none can start.
Comparison study(const CompareRequest& request, const Listener& listener = {});

} // namespace allocsim
