#include "sim/render/compare.hpp"
#include "sim/render/text/audit_text.hpp"
#include "sim/render/text/hardware_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr auto kWasteParts = std::span(kBreakdownParts).subspan<1>();

const Row* row_with(std::span<const Row> rows, Role role) {
    const auto row = std::ranges::find(rows, role, &Row::role);
    return row != rows.end() ? &*row : nullptr;
}

std::string change_from(Bytes base, Bytes size) {
    return size == base
               ? "same"
               : fmt::format("{}{}", size > base ? '+' : '-', format_size(size > base ? size - base : base - size));
}

/// From the lowest run of the recorded settings to this row's highest, or for a loss the other way round.
std::string change_beyond_spread(const Report& cold, const Report& report) {
    if (report.highest_footprint() < cold.lowest_footprint()) {
        return change_from(cold.lowest_footprint(), report.highest_footprint());
    }
    if (report.lowest_footprint() > cold.highest_footprint()) {
        return change_from(cold.highest_footprint(), report.lowest_footprint());
    }
    return cold.lowest_footprint() == cold.highest_footprint() &&
                   report.lowest_footprint() == report.highest_footprint()
               ? "same"
               : "in spread";
}

bool is_inexact(const Row& row) { return row.report.fidelity && row.report.fidelity->first_difference; }

std::string count_or_dash(std::uint64_t count) { return count == 0 ? "-" : format_count(count); }

std::vector<std::string> cells_of(const Row& source, const Row* cold, bool shows_stalls) {
    const Report& report = source.report;
    const Metrics& metrics = report.metrics;
    std::vector<std::string> row{source.rank > 0 ? std::to_string(source.rank) : "", name_of(source),
                                 format_size(metrics.peak_footprint)};
    if (cold != nullptr) {
        row.push_back(report.spread ? format_range(report.spread->low, report.spread->high) : "");
        row.push_back(source.role > Role::Cold && report.serves() && cold->report.serves()
                          ? change_beyond_spread(cold->report, report)
                          : "");
    }

    row.push_back(percent(metrics.efficiency()));
    for (const BreakdownPart& part : kWasteParts) {
        const Bytes bytes = metrics.at_peak.*part.bytes;
        const std::string known = bytes == 0_B ? "-" : format_size(bytes);
        row.push_back(report.traits.has_segments ? known : "?");
    }
    row.push_back(count_or_dash(report.driver_calls()));
    row.push_back(count_or_dash(metrics.failed_requests()));
    if (shows_stalls) {
        row.push_back(count_or_dash(metrics.stalls));
    }
    if (report.violation_count() > 0) {
        row.push_back(count_of(report.violation_count(), "violation"));
    } else if (report.audit.leak) {
        row.emplace_back("leaks");
    }
    return row;
}

/// Whether the user's allocator is one whose settings are all that its user can choose.
bool is_bound_to_own(const PreparedTrace& prepared) { return prepared.own && prepared.own->advice() != nullptr; }

bool is_context(const PreparedTrace& prepared, const Row& row) {
    return prepared.own && is_bound_to_own(prepared) && row.report.strategy.advice() != prepared.own->advice();
}

Tone tone_of(const PreparedTrace& prepared, const Row& row) {
    if (row.report.has_finding()) {
        return Tone::Bad;
    }
    if (!row.report.strategy.info().is_ranked) {
        return Tone::Faint;
    }
    return row.rank == 1 && !is_context(prepared, row) ? Tone::Good : Tone::Plain;
}

std::string ranking_table(const Comparison& comparison, Paint paint) {
    const PreparedTrace& prepared = comparison.prepared;
    const std::span<const Row> rows = comparison.rows;
    const bool shows_stalls = std::ranges::any_of(rows, [](const Row& row) { return row.report.metrics.stalls > 0; });
    const Row* cold = row_with(rows, Role::Cold);
    std::vector<std::string> titles{"", "strategy", "footprint", "efficiency"};
    if (cold != nullptr) {
        titles.insert(titles.end() - 1, {"spread", "to cold"});
    }
    for (const BreakdownPart& part : kWasteParts) {
        titles.emplace_back(part.name);
    }
    titles.insert(titles.end(), {"driver calls", "failed", shows_stalls ? "stalls" : ""});

    Table table("><>>>>>>>>>>>>");
    table.add(titles, Tone::Strong);
    table.add({"", "lower bound", format_size(prepared.summary.peak_requested)}, Tone::Faint);
    if (const std::optional<Bytes> real = prepared.recorded.peak_reserved;
        real && (cold == nullptr || is_inexact(rows.front()))) {
        table.add({"", "the recording", format_size(*real)});
    }
    for (const Row& row : rows) {
        if (cold != nullptr && &row == row_with(rows, Role::Other)) {
            table.add({});
        }
        table.add(cells_of(row, cold, shows_stalls), tone_of(prepared, row));
    }
    for (const NotStarted& one : comparison.not_started) {
        table.add_remark({"", printable(one.strategy.as_written())}, "not started: " + one.reason, Tone::Bad);
    }
    return table.render(paint);
}

std::string setting_of(const PreparedTrace& prepared, const Row& row) {
    const StrategyChoice& strategy = row.report.strategy;
    return strategy.advice() != nullptr && setting_value(strategy, prepared.trace().header).empty()
               ? fmt::format("{}'s defaults", strategy.advice()->framework)
               : setting_line(strategy, prepared.trace().header);
}

std::string settings_conclusion(const PreparedTrace& prepared, const Report& cold, const Row& best) {
    const std::string_view models = cold.strategy.advice()->framework;
    const std::string reason = prepared.why_at_least();
    const Report& after = best.report;
    if (const std::optional<Oom>& oom = cold.metrics.first_unmet; oom && oom->cause == OomCause::Refused) {
        return fmt::format(
            "The program needs at least {}: it was refused that though the device had room, and the other rows "
            "never are. Give --capacity to judge the settings.",
            format_size(saturating_add(oom->held.total, oom->growth)));
    }
    if (prepared.misses_full_device(cold.capacity)) {
        return "The recorded GPU ran full and these rows never do, so give --capacity to judge the settings.";
    }
    if (!after.serves()) {
        return fmt::format("None of these {} settings serves every request.", models);
    }
    const std::string lead =
        reason.empty() ? ""
                       : fmt::format("The peak is at least {}, since {}.\n",
                                     format_size(std::min(after.highest_footprint(),
                                                          cold.serves() ? cold.lowest_footprint() : Bytes{kMaxUint64})),
                                     reason);
    if (!cold.serves()) {
        return fmt::format("{}Every recorded request is served with {}", lead, setting_of(prepared, best));
    }
    if (after.highest_footprint() >= cold.lowest_footprint()) {
        return fmt::format("{}None of these {} settings is sure to reserve less than the recorded ones.", lead, models);
    }
    const Bytes saved = cold.lowest_footprint() - after.highest_footprint();
    return fmt::format("{}Save {} ({}) with {}\nA smaller footprint need not fit a smaller GPU; allocsim tune finds "
                       "the setting that does.",
                       lead, format_size(saved), percent(ratio(saved, cold.lowest_footprint())),
                       setting_of(prepared, best));
}

/// For a user who cannot choose another allocator, where no row has other settings to offer.
std::string own_conclusion(const PreparedTrace& prepared, std::span<const Row> rows) {
    const auto own = std::ranges::find_if(
        rows, [&](const Row& row) { return row.role != Role::Recording && !is_context(prepared, row); });
    if (own == rows.end()) {
        return "";
    }
    const std::string reason = prepared.why_at_least();
    const std::string verdict =
        !own->report.serves()
            ? "runs out of memory"
            : fmt::format("reserves {}{}{}", reason.empty() ? "" : "at least ",
                          format_size(own->report.highest_footprint()), reason.empty() ? "" : ", since " + reason);
    return fmt::format("{}'s allocator, as {}, {}; allocsim tune searches its settings.\n",
                       own->report.strategy.advice()->framework, name_of(*own), verdict);
}

std::string failures_table(std::span<const Row> rows, Paint paint) {
    Table table("<<", 2);
    for (const Row& row : rows) {
        const Metrics& metrics = row.report.metrics;
        if (row.report.is_overruled) {
            table.add({name_of(row), "out of memory in the recording, though not in the model"});
        } else if (const std::optional<Oom>& oom = metrics.telling_oom()) {
            table.add({name_of(row), fmt::format("{} at event {}, for {}; cause: {}",
                                                 oom->is_survived ? "survived a failure" : "out of memory", oom->event,
                                                 format_size(oom->size), kOomCauseNames.at(raw(oom->cause)))});
        }
        if (const std::uint64_t rejected = metrics.rejected - metrics.rejected_empty; rejected > 0) {
            table.add({name_of(row), count_of(rejected, "request") + " rejected for size or alignment"});
        }
    }
    const std::string lines = table.render(paint);
    return lines.empty() ? "" : "\nFailures (such a footprint leaves out the requests that failed):\n" + lines;
}

std::string legend(const PreparedTrace& prepared, std::span<const Row> rows) {
    std::string text = "The waste at each peak:\n";
    Table table("<<", 2);
    for (const BreakdownPart& part : kWasteParts) {
        table.add({std::string(part.name), std::string(part.meaning)});
    }
    text += table.render({});
    if (row_with(rows, Role::Cold) != nullptr) {
        text += paragraph(fmt::format("Every row but the recording starts cold{}. The spread is over runs with "
                                      "different addresses, and that of the recorded "
                                      "settings includes the recording. A change counts only beyond both spreads.",
                                      prepared.may_be_too_low() ? " and may be too low" : ""));
    }

    for (const Row& row : rows) {
        if (!row.report.strategy.info().is_ranked) {
            text += name_of(row) + " is a reference, and has no rank." + (&row == &rows.back() ? ' ' : '\n');
        }
    }
    return text + "For the details of one row: allocsim replay TRACE -s STRATEGY";
}

/// A line; nothing without a plan.
std::string plan_gain_text(std::span<const Row> rows) {
    const std::optional<PlanGain> gain = PlanGain::of(rows);
    if (!gain) {
        return "";
    }
    const std::string opening = fmt::format("With all lifetimes known, {} is enough ({})", format_size(gain->footprint),
                                            gain->is_optimal ? "optimal" : "not proved optimal");
    if (gain->best == nullptr) {
        return opening + ".\n";
    }
    const Bytes best = gain->best->report.metrics.peak_footprint;
    if (best > gain->footprint) {
        return fmt::format("{}: {} ({}) is left to gain.\n", opening, format_size(best - gain->footprint),
                           percent(ratio(best - gain->footprint, best)));
    }
    return fmt::format("{}, which is no less than {} needs.\n", opening, name_of(*gain->best));
}

std::string ranking_conclusion(const PreparedTrace& prepared, std::span<const Row> rows) {
    const auto best = std::ranges::find(rows, 1U, &Row::rank);
    if (best == rows.end()) {
        return "";
    }
    if (prepared.lacks_history()) {
        return "\nThese rows cannot judge a setting: the snapshot has no history. To record one, call "
               "torch.cuda.memory._record_memory_history() early in the program.\n";
    }
    if (prepared.shows_only_failure()) {
        return '\n' + only_failure_text("what a setting would do", prepared) + '\n';
    }
    const Bytes bound = prepared.summary.peak_requested;
    const std::string reason = prepared.why_at_least();
    if (bound > best->report.capacity) {
        return fmt::format(
            "\nNo allocator can serve this trace, and no setting would help: its requests alone need {}{} "
            "more than the capacity.\n",
            reason.empty() ? "" : "at least ", format_size(bound - best->report.capacity));
    }
    if (is_bound_to_own(prepared)) {
        const Row* cold = row_with(rows, Role::Cold);
        const Row* alternative = row_with(rows, Role::Alternative);
        const bool has_context = std::ranges::any_of(rows, [&](const Row& row) { return is_context(prepared, row); });
        return fmt::format(
            "\n{}{}",
            cold != nullptr && alternative != nullptr ? settings_conclusion(prepared, cold->report, *alternative) + '\n'
                                                      : own_conclusion(prepared, rows),
            has_context ? "Other allocators are shown for context, since no setting chooses them.\n" : "");
    }
    const std::string text =
        reason.empty() ? "\n" : fmt::format("\nThe program needs at least these footprints, since {}.\n", reason);

    if (best->report.has_finding()) {
        return text + "None of the ranked strategies serves every request safely.\n";
    }
    const Bytes excess = saturating_sub(best->report.highest_footprint(), bound);
    if (excess == 0_B) {
        return text + fmt::format("Best: {}, which meets the lower bound.\n", name_of(*best));
    }
    return text + fmt::format("Best: {}, {} ({}) above the lower bound.\n", name_of(*best), format_size(excess),
                              percent(ratio(excess, bound)));
}

} // namespace

std::string compare_text(std::string_view name, const Comparison& comparison, Paint paint) {
    const PreparedTrace& prepared = comparison.prepared;
    const std::span<const Row> rows = comparison.rows;
    std::string verdict = compare_conclusion(prepared, rows);
    for (const Row& row : rows) {
        verdict += blocked_holes_note(prepared, row.report);
    }
    return fmt::format("{}\n{}{}{}{}{}{}\n{}\n", headline(name, prepared, rows.back().report.capacity),
                       ranking_table(comparison, paint), verdict, leaks_table(rows, paint), failures_table(rows, paint),
                       hardware_table(rows, paint), latency_table(rows, paint),
                       paint(Tone::Faint, legend(prepared, rows)));
}

std::string name_of(const Row& row) {
    if (row.role == Role::Recording) {
        return is_inexact(row) ? "an inexact replay" : "the recording";
    }
    return printable(row.report.strategy.as_written()) + (row.role == Role::Cold ? " (as recorded, cold)" : "");
}

std::string compare_conclusion(const PreparedTrace& prepared, std::span<const Row> rows) {
    return ranking_conclusion(prepared, rows) + plan_gain_text(rows);
}

} // namespace allocsim
