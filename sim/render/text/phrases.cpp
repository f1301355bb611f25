#include "sim/render/text/phrases.hpp"

#include "sim/render/escape.hpp"
#include "sim/render/text/compiled_text.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
std::string percent(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string baseline_note(const TraceHeader& header) {
    if (header.baseline == 0_B) {
        return "";
    }
    return fmt::format("Another {} {}, and is in none of these figures.\n", format_size(header.baseline),
                       header.facts.program ? "is arguments, results and constants"
                                            : "was live before the recording began");
}

std::string margin_note(const TraceHeader& header) {
    return header.margin_percent ? fmt::format("This is a prediction from a dry run. A capacity counts as enough only "
                                               "with a margin of {}% to spare.\n",
                                               *header.margin_percent)
                                 : "";
}

std::string upper_note(std::optional<bool> is_inclusive) {
    if (!is_inclusive) {
        return "";
    }
    return *is_inclusive ? "'upper' was read as inclusive: a buffer is still live then. Without "
                           "--inclusive-upper it is exclusive.\n"
                         : "'upper' was read as exclusive: a buffer is free by then. If it is inclusive, "
                           "give --inclusive-upper.\n";
}

std::string capitalised(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    }
    return text;
}

std::string headline(std::string_view name, const PreparedTrace& prepared, Bytes capacity) {
    const TraceHeader& header = prepared.trace().header;
    const std::string device = header.device.empty() ? "" : fmt::format(" ({})", printable(header.device));
    return fmt::format("{}{}: {}, {}, capacity {}\n{}", name, device.empty() || name.ends_with(device) ? "" : device,
                       count_of(prepared.summary.events, "event"), count_of(prepared.summary.queues, "queue"),
                       (header.start || header.margin_percent) && capacity == kUnknownCapacity ? "unknown"
                                                                                               : format_size(capacity),
                       margin_note(header) + baseline_note(header) + upper_note(header.inclusive_upper));
}

std::string setting_value(const StrategyChoice& strategy, const TraceHeader& header) {
    return strategy.advice()->variables(strategy, header, std::nullopt).front().value;
}

std::string setting_line(const StrategyChoice& strategy, const TraceHeader& header,
                         std::optional<Allotment> allotment) {
    const Advice* advice = strategy.advice();
    if (advice == nullptr) {
        return "-s " + shell_word(strategy.as_written());
    }
    if (!allotment && header.capacity && header.facts.device_size) {
        allotment = {saturating_add(*header.capacity, header.baseline), header.facts.device_size};
    }
    std::string line;
    for (const auto& [name, value] : advice->variables(strategy, header, allotment)) {
        line += fmt::format("{}{}={}", line.empty() ? "" : " ", name, value.empty() ? "" : shell_word(value));
    }
    return line;
}

std::string_view exactness_text(const PreparedTrace& prepared, const Fidelity& fidelity) {
    if (fidelity.first_difference) {
        return "Inexact replay";
    }
    return prepared.trace().header.facts.is_start_fitted ? "Approximate replay, from a fitted start" : "Exact replay";
}

std::string only_failure_text(std::string_view what, const PreparedTrace& prepared) {
    const Advice* advice = prepared.own ? prepared.own->advice() : nullptr;
    return fmt::format("This log cannot tell {}: it shows the heap at one moment. To record what led to it, {}; then "
                       "give the profile together with the log.",
                       what, advice != nullptr ? advice->how_to_record : "profile the program");
}

std::string shown_id(const Trace& trace, BlockId block) {
    const std::string name = trace.name_text(block);
    return trace.name(block).kind == BlockName::Kind::Text ? in_quotes(name) : name;
}

std::string blocked_holes_note(const PreparedTrace& prepared, const Report& report) {
    const Breakdown& peak = report.metrics.at_peak;
    // Twice the largest request is beyond what rounding to size classes could hide.
    const Bytes ample = saturating_add(prepared.summary.largest_request, prepared.summary.largest_request);
    const bool has_frontiers = !prepared.trace().frontiers.empty() && prepared.summary.queues > 1;
    if (report.traits.understands != Understands::Frontiers || !has_frontiers || peak.largest_free <= ample ||
        peak.stranded <= peak.total - peak.stranded) {
        return "";
    }
    return '\n' + paragraph(fmt::format("Note that one busy free bars other queues from the whole hole that it merges "
                                        "with. That is the likely reason why {} grew though it had a free range of {}.",
                                        printable(report.strategy.as_written()), format_size(peak.largest_free)));
}

std::string format_range(Bytes low, Bytes high) {
    return format_size(low) == format_size(high) ? format_size(high)
                                                 : fmt::format("{} to {}", format_size(low), format_size(high));
}

std::string prediction_text(const PreparedTrace& prepared, const Report& report) {
    const std::string reason = prepared.why_at_least();
    const std::string range = format_range(report.lowest_footprint(), report.highest_footprint());
    std::string text = layout_text(prepared, report);
    if (prepared.lacks_history()) {
        text = "This cannot predict the program's peak: the snapshot has no history, so only the blocks of one moment "
               "are placed.";
    } else if (!reason.empty()) {
        text = fmt::format("A what-if: the peak is at least {}, since {}.", range, reason);
    } else if (report.spread || prepared.trace().header.start) {
        text = fmt::format("A what-if: the peak is {}{}.", range,
                           prepared.what_if_caveat().empty() ? "" : ", which may be too low");
    }
    if (report.spread && report.spread->runs == 1) {
        text += " These settings and this capacity are the recording's, so it is the answer.";
    } else if (const std::optional<Spread>& spread = report.spread) {
        const char* shown =
            report.course == Course::Cold ? "one that starts cold" : "the one that starts as the recording did";
        text += fmt::format(
            " Of {} with different addresses, {}; the figures are those of {}.", count_of(spread->runs, "run"),
            spread->failed_runs == 0 ? "none fails" : format_count(spread->failed_runs) + " run out of memory", shown);
    }
    return text;
}

std::string no_history_text(std::string_view what, const PreparedTrace& prepared) {
    return fmt::format("This snapshot cannot tell {}: it has no history, so it shows only that {} was reserved at one "
                       "moment. To record "
                       "one that can, call torch.cuda.memory._record_memory_history() early in the program, and dump "
                       "the snapshot after "
                       "a few steps.",
                       what, format_size(prepared.recorded.peak_reserved.value_or(0_B)));
}

std::string format_amount(Unit unit, std::uint64_t amount) {
    if (unit == Unit::Count) {
        return format_count(amount);
    }
    return unit == Unit::Size ? format_size(Bytes{amount}) : format_duration(Nanos{amount});
}

std::string format_move(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (unit == Unit::Count || format_amount(unit, before) != format_amount(unit, after)) {
        return fmt::format("from {} to {}", format_amount(unit, before), format_amount(unit, after));
    }
    return fmt::format("from {} to {} {}", format_count(before), format_count(after),
                       unit == Unit::Size ? "bytes" : "ns");
}

std::string format_step(Unit unit, std::uint64_t before, std::uint64_t after) {
    if (before == after) {
        return "no change";
    }
    const char sign = after > before ? '+' : '-';
    const std::uint64_t step = std::max(before, after) - std::min(before, after);
    std::string text = sign + format_amount(unit, step);
    if (before > 0 && unit != Unit::Count) {
        const double percent = 100 * static_cast<double>(step) / static_cast<double>(before);
        text += percent < 0.05 ? " (under 0.1%)" : fmt::format(" ({}{:.1f}%)", sign, percent);
    }
    return text;
}

} // namespace allocsim
