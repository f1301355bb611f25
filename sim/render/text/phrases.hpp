#pragma once

#include "sim/studies/shared/metric.hpp"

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
std::string capitalised(std::string text);
/// The trace, its size and the capacity, in a line or two.
std::string headline(std::string_view name, const PreparedTrace& prepared, Bytes capacity);
/// What its users type to get these settings: `PYTORCH_CUDA_ALLOC_CONF=...`, or else our `-s`. Ready for a shell.
/// An allocator with a limit keeps the recorded one unless it is given another.
std::string setting_line(const StrategyChoice& strategy, const TraceHeader& header,
                         std::optional<Allotment> allotment = std::nullopt);
/// `Exact replay`, or what else it is.
std::string_view exactness_text(const PreparedTrace& prepared, const Fidelity& fidelity);
/// For a recording that `shows_only_failure`: that it cannot tell this, and how to record one that can.
std::string only_failure_text(std::string_view what, const PreparedTrace& prepared);

/// The bare value of its first variable, with the recording's keys that do not affect placement. The strategy must have
/// advice.
std::string setting_value(const StrategyChoice& strategy, const TraceHeader& header);
/// A line on what was live before the recording began; nothing if nothing was.
std::string baseline_note(const TraceHeader& header);
/// A line on a trace that was predicted; nothing for one that was recorded.
std::string margin_note(const TraceHeader& header);
/// For interval CSV, which cannot show how its `upper` is meant: a line with the reading used, and the other.
std::string upper_note(std::optional<bool> is_inclusive);

std::string shown_id(const Trace& trace, BlockId block);
/// A paragraph for a strategy that grew past large holes because their frontiers barred them; else nothing.
std::string blocked_holes_note(const PreparedTrace& prepared, const Report& report);
/// `1.50 GiB to 1.52 GiB`, or one size if the two look alike.
std::string format_range(Bytes low, Bytes high);

/// How sure a run is that is no exact replay: its spread, and whether it is a lower bound. Nothing if there is no
/// doubt.
std::string prediction_text(const PreparedTrace& prepared, const Report& report);

/// That a snapshot without history cannot tell `what`, and how to record one that can.
std::string no_history_text(std::string_view what, const PreparedTrace& prepared);

/// For people: `1.50 GiB`, `1,200` or `3.00 ms`.
std::string format_amount(Unit unit, std::uint64_t amount);

/// `from 1.00 GiB to 1.50 GiB`, or in full where the two would look alike.
std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after);

/// The step between two amounts, such as `+2.00 MiB (+0.5%)`.
std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after);

} // namespace allocsim
