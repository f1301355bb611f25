#include "sim/report/phrases.hpp"
#include "sim/report/text.hpp"
#include "traces/support/quantities.hpp"

#include <fmt/format.h>

#include <numeric>

namespace allocsim {
namespace {

constexpr auto kWasteParts = std::span(kBreakdownParts).subspan<1>();

std::string name_of(const Report& report) { return printable(report.strategy.as_written()); }

std::string count_or_dash(std::uint64_t count) { return count == 0 ? "-" : format_count(count); }

std::vector<std::string> row_of(const Report& report, std::size_t rank, bool shows_stalls) {
    const Metrics& metrics = report.metrics;
    std::vector<std::string> row{report.strategy.info().is_ranked ? std::to_string(rank) : "", name_of(report),
                                 format_size(metrics.peak_footprint), percent(metrics.efficiency())};
    for (const BreakdownPart& part : kWasteParts) {
        const Bytes bytes = metrics.at_peak.*part.bytes;
        row.push_back(bytes == 0_B ? "-" : format_size(bytes));
    }
    row.push_back(count_or_dash(std::reduce(metrics.call_counts.begin(), metrics.call_counts.end())));
    row.push_back(count_or_dash(metrics.failed_requests()));
    if (shows_stalls) {
        row.push_back(count_or_dash(metrics.stalls));
    }
    if (report.violation_count() > 0) {
        row.push_back(count_of(report.violation_count(), "violation"));
    }
    return row;
}

Tone tone_of(const Report& report, std::size_t rank) {
    if (report.has_finding()) {
        return Tone::Bad;
    }
    if (!report.strategy.info().is_ranked) {
        return Tone::Faint;
    }
    return rank == 1 ? Tone::Good : Tone::Plain;
}

std::string ranking_table(const Subject& subject, std::span<const Report> ranked, Paint paint) {
    const bool shows_stalls =
        std::ranges::any_of(ranked, [](const Report& report) { return report.metrics.stalls > 0; });
    std::vector<std::string> titles{"", "strategy", "footprint", "efficiency"};
    for (const BreakdownPart& part : kWasteParts) {
        titles.emplace_back(part.name);
    }
    titles.insert(titles.end(), {"driver calls", "failed", shows_stalls ? "stalls" : ""});

    Table table("><>>>>>>>>>>");
    table.add(titles, Tone::Strong);
    table.add({"", "lower bound", format_size(subject.summary.peak_requested)}, Tone::Faint);
    std::size_t rank = 0;
    for (const Report& report : ranked) {
        ++rank;
        table.add(row_of(report, rank, shows_stalls), tone_of(report, rank));
    }
    return table.render(paint);
}

std::string conclusion(const Subject& subject, const Report& best) {
    const Bytes bound = subject.summary.peak_requested;
    if (bound > best.capacity) {
        return fmt::format("No allocator can serve this trace: its requests alone need {} more than the capacity.",
                           format_size(bound - best.capacity));
    }
    if (best.has_finding()) {
        return "None of the ranked strategies serves every request safely.";
    }
    const Bytes excess = best.metrics.peak_footprint - bound;
    if (excess == 0_B) {
        return fmt::format("Best: {}, which meets the lower bound.", name_of(best));
    }
    return fmt::format("Best: {}, {} ({}) above the lower bound.", name_of(best), format_size(excess),
                       percent(ratio(excess, bound)));
}

std::string failures_table(std::span<const Report> ranked, Paint paint) {
    Table table("<<", 2);
    for (const Report& report : ranked) {
        if (const std::optional<FirstOom>& oom = report.metrics.first_oom) {
            table.add({name_of(report), fmt::format("first out of memory at event {}, for {}; cause: {}", oom->event,
                                                    format_size(oom->size), kOomCauseNames.at(raw(oom->cause)))});
        }
        if (const std::uint64_t rejected = report.metrics.rejected - report.metrics.rejected_empty; rejected > 0) {
            table.add({name_of(report), count_of(rejected, "request") + " rejected for size or alignment"});
        }
    }
    const std::string rows = table.render(paint);
    return rows.empty() ? "" : "\nFailures (such a footprint leaves out the requests that failed):\n" + rows;
}

std::string legend(std::span<const Report> ranked) {
    std::string text = "The waste at each peak:\n";
    Table table("<<", 2);
    for (const BreakdownPart& part : kWasteParts) {
        table.add({std::string(part.name), std::string(part.meaning)});
    }
    text += table.render({});
    if (const Report& last = ranked.back(); !last.strategy.info().is_ranked) {
        text += fmt::format("{} is a reference, and has no rank. ", name_of(last));
    }
    return text + "For the details of one row: allocsim replay TRACE -s STRATEGY";
}

} // namespace

std::string compare_text(std::string_view name, const Subject& subject, std::span<const Report> ranked, Paint paint) {
    const Report& best = ranked.front();
    std::string verdict = best.strategy.info().is_ranked ? fmt::format("\n{}\n", conclusion(subject, best)) : "";
    for (const Report& report : ranked) {
        verdict += blocked_holes_note(subject, report);
    }
    return fmt::format("{}\n{}{}{}\n{}\n", headline(name, subject, best.capacity),
                       ranking_table(subject, ranked, paint), verdict, failures_table(ranked, paint),
                       paint(Tone::Faint, legend(ranked)));
}

} // namespace allocsim
