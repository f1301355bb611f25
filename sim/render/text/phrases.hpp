#pragma once

#include "sim/studies/shared/report.hpp"

namespace allocsim {

// Wording that several text reports share.

/// One of the five parts of a breakdown.
struct BreakdownPart {
    std::string_view name;
    Bytes Breakdown::* bytes;
    std::string_view meaning;
};

inline constexpr auto kBreakdownParts = std::to_array<BreakdownPart>({
    {"requested", &Breakdown::requested, "what the live blocks asked for"},
    {"rounding", &Breakdown::rounding, "granted beyond the requests"},
    {"pending", &Breakdown::pending, "freed, but still in use on a queue"},
    {"stranded", &Breakdown::stranded, "free, in a segment that a live or busy block pins"},
    {"idle", &Breakdown::idle, "free, in segments that nothing uses"},
});

std::string percent(double share);
/// The trace, its size and the capacity, in a line or two.
std::string headline(std::string_view name, const PreparedTrace& prepared, Bytes capacity);
/// What its users type to get these settings: `PYTORCH_CUDA_ALLOC_CONF=...`, or else our `-s`. Ready for a shell.
std::string setting_line(const StrategyChoice& strategy);
std::string shown_id(const Trace& trace, BlockId block);
/// A paragraph for a strategy that grew past large holes because their frontiers barred them; else nothing.
std::string blocked_holes_note(const PreparedTrace& prepared, const Report& report);
/// Why the request failed, and what would help.
std::string explain_oom(const FirstOom& oom, Bytes capacity, Bytes lower_bound);
/// The same, with what only a real heap can cause.
std::string explain_failure(const Report& report, const FirstOom& oom, Bytes lower_bound);

} // namespace allocsim
