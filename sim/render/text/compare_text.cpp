#include "sim/render/compare.hpp"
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

std::string count_or_dash(std::uint64_t count) { return count == 0 ? "-" : format_count(count); }

std::vector<std::string> cells_of(const Row& source, const Row* cold, bool shows_stalls) {
    const Report& report = source.report;
    const Metrics& metrics = report.metrics;
    std::vector<std::string> row{source.rank > 0 ? std::to_string(source.rank) : "", name_of(source),
                                 format_size(metrics.peak_footprint)};
    if (cold != nullptr) {
        const bool is_comparable =
            source.role > Role::Cold && metrics.failed_requests() == 0 && cold->report.metrics.failed_requests() == 0;
        row.push_back(is_comparable ? change_from(cold->report.metrics.peak_footprint, metrics.peak_footprint) : "");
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
    }
    return row;
}

Tone tone_of(const Row& row) {
    if (row.report.has_finding()) {
        return Tone::Bad;
    }
    if (!row.report.strategy.info().is_ranked) {
        return Tone::Faint;
    }
    return row.rank == 1 ? Tone::Good : Tone::Plain;
}

std::string ranking_table(const PreparedTrace& prepared, std::span<const Row> rows, Paint paint) {
    const bool shows_stalls = std::ranges::any_of(rows, [](const Row& row) { return row.report.metrics.stalls > 0; });
    const Row* cold = row_with(rows, Role::Cold);
    std::vector<std::string> titles{"", "strategy", "footprint", "efficiency"};
    if (cold != nullptr) {
        titles.insert(titles.end() - 1, "to cold");
    }
    for (const BreakdownPart& part : kWasteParts) {
        titles.emplace_back(part.name);
    }
    titles.insert(titles.end(), {"driver calls", "failed", shows_stalls ? "stalls" : ""});

    Table table("><>>>>>>>>>>>");
    table.add(titles, Tone::Strong);
    table.add({"", "lower bound", format_size(prepared.summary.peak_requested)}, Tone::Faint);
    for (const Row& row : rows) {
        if (cold != nullptr && &row == row_with(rows, Role::Other)) {
            table.add({});
        }
        table.add(cells_of(row, cold, shows_stalls), tone_of(row));
    }
    return table.render(paint);
}

std::string setting_of(const Row& row) {
    const StrategyChoice& strategy = row.report.strategy;
    const StrategyInfo& info = strategy.info();
    return info.advice != nullptr && info.advice->value_for(strategy).empty()
               ? fmt::format("{}'s defaults", info.models)
               : setting_line(strategy);
}

std::string settings_conclusion(const PreparedTrace& prepared, const Row& recording, const Row& cold, const Row& best) {
    const Metrics& before = cold.report.metrics;
    const Metrics& after = best.report.metrics;
    if (const std::optional<FirstOom>& real = recording.report.metrics.first_oom;
        real && before.failed_requests() == 0 && recording.report.capacity == cold.report.capacity) {
        return real->cause == OomCause::Limit
                   ? "The recording failed at a ceiling, such as a memory fraction, that the other rows lack. Raise it."
                   : "Started cold, the recorded settings do not fail: what was cached earlier caused the failure.";
    }
    if (prepared.misses_full_device(cold.report.capacity)) {
        return "The recorded GPU ran full and these rows never do, so give --capacity to judge the settings.";
    }
    if (after.failed_requests() > 0) {
        return fmt::format("None of these {} settings serves every request.", cold.report.strategy.info().models);
    }
    if (before.failed_requests() > 0) {
        return fmt::format("Every request is served with {}", setting_of(best));
    }
    if (after.peak_footprint >= before.peak_footprint) {
        return fmt::format("None of these {} settings needs less than the recorded ones.",
                           cold.report.strategy.info().models);
    }
    const Bytes saved = before.peak_footprint - after.peak_footprint;
    return fmt::format("Save {} ({}) with {}", format_size(saved), percent(ratio(saved, before.peak_footprint)),
                       setting_of(best));
}

std::string failures_table(std::span<const Row> rows, Paint paint) {
    Table table("<<", 2);
    for (const Row& row : rows) {
        const Metrics& metrics = row.report.metrics;
        if (const std::optional<FirstOom>& oom = metrics.first_oom) {
            table.add({name_of(row), fmt::format("first out of memory at event {}, for {}; cause: {}", oom->event,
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
        text += fmt::format("Every row but the recording starts cold{}, so judge it by the cold one.\n",
                            prepared.what_if_caveat().empty() ? "" : " and may be too low");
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
    const Bytes bound = prepared.summary.peak_requested;
    if (bound > best->report.capacity) {
        return fmt::format("\nNo allocator can serve this trace, and no setting would help: its requests alone need {} "
                           "more than the capacity.\n",
                           format_size(bound - best->report.capacity));
    }
    const Row* cold = row_with(rows, Role::Cold);
    const Row* alternative = row_with(rows, Role::Alternative);
    const std::string text = cold != nullptr && alternative != nullptr
                                 ? '\n' + settings_conclusion(prepared, rows.front(), *cold, *alternative) + '\n'
                                 : "\n";
    if (best->report.has_finding()) {
        return text + "None of the ranked strategies serves every request safely.\n";
    }
    const Bytes excess = best->report.metrics.peak_footprint - bound;
    if (excess == 0_B) {
        return text + fmt::format("Best: {}, which meets the lower bound.\n", name_of(*best));
    }
    return text + fmt::format("Best: {}, {} ({}) above the lower bound.\n", name_of(*best), format_size(excess),
                              percent(ratio(excess, bound)));
}

} // namespace

std::string compare_text(std::string_view name, const PreparedTrace& prepared, std::span<const Row> rows, Paint paint) {
    std::string verdict = compare_conclusion(prepared, rows);
    for (const Row& row : rows) {
        verdict += blocked_holes_note(prepared, row.report);
    }
    return fmt::format("{}\n{}{}{}{}\n{}\n", headline(name, prepared, rows.back().report.capacity),
                       ranking_table(prepared, rows, paint), verdict, failures_table(rows, paint),
                       hardware_table(rows, paint), paint(Tone::Faint, legend(prepared, rows)));
}

std::string name_of(const Row& row) {
    if (row.role == Role::Recording) {
        return "the recording";
    }
    return printable(row.report.strategy.as_written()) + (row.role == Role::Cold ? " (as recorded, cold)" : "");
}

std::string compare_conclusion(const PreparedTrace& prepared, std::span<const Row> rows) {
    return ranking_conclusion(prepared, rows) + plan_gain_text(rows);
}

} // namespace allocsim
