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

inline constexpr std::string_view kHistoryHint =
    "the snapshot has no history of allocations, so it shows one moment; to record one, call "
    "torch.cuda.memory._record_memory_history() early in the program, before _dump_snapshot";

std::string percent(double share);
/// The trace, its size and the capacity, in a line or two.
std::string headline(std::string_view name, const PreparedTrace& prepared, Bytes capacity);
/// Why a what-if at that capacity may show too much memory, and what to do; empty if there is no reason.
std::string unknown_capacity_note(const PreparedTrace& prepared, Bytes capacity);
std::string shown_id(const Trace& trace, BlockId block);
/// A paragraph for a strategy that grew past large holes because their frontiers barred them; else nothing.
std::string blocked_holes_note(const PreparedTrace& prepared, const Report& report);
/// Why the request failed, and what would help.
std::string explain_oom(const FirstOom& oom, Bytes capacity, Bytes lower_bound);
/// The same, with what only a real heap can cause.
std::string explain_failure(const Report& report, const FirstOom& oom, Bytes lower_bound);

} // namespace allocsim
