#pragma once

#include "sim/studies/shared/report.hpp"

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

struct Candidate {
    StrategyChoice strategy;
    Role role = Role::Other;
    /// Shown beside the strategies that the user named, but not one of the results.
    bool is_reference = false;
    std::optional<PlanFigures> plan{};
};

struct Row {
    Report report;
    Role role = Role::Other;
    bool is_reference = false;
    std::optional<PlanFigures> plan{};
    /// From 1; 0 for a row that has none.
    std::size_t rank = 0;
};

/// Ready to print.
std::string name_of(const Row& row);

/// The named strategies, or else all. `recorded` is the strategy of a recording that can be replayed exactly.
std::vector<Candidate> choose_candidates(const std::vector<StrategyChoice>& named,
                                         const std::optional<StrategyChoice>& recorded, bool has_driver_pool = false);

/// Ranks by violations and corrupted blocks, failed requests, footprint and driver time, and orders by role and then by
/// rank.
void rank(std::vector<Row>& rows);

} // namespace allocsim
