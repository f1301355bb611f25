#include "sim/render/replay.hpp"
#include "sim/render/text/advice_text.hpp"
#include "sim/render/text/audit_text.hpp"
#include "sim/render/text/compiled_text.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/hardware_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/summary_text.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kViolationsShown = 10;

std::string driver_text(const Metrics& metrics) {
    std::string text;
    for (const CallKind kind : {CallKind::Reserve, CallKind::Release, CallKind::Map, CallKind::Unmap}) {
        if (metrics.calls(kind) > 0) {
            text += count_of(metrics.calls(kind), kCallKindNames.at(raw(kind))) + ", ";
        }
    }
    return text.empty() ? "none" : text + format_duration(metrics.driver_time) + " modelled";
}

void add_retries(Table& table, const RecordedMemory& recorded, const Explanation& explanation, std::size_t most) {
    table.add({"retries", format_count(recorded.retries) +
                              (recorded.may_be_collections
                                   ? ": the allocator gave cached memory back, as garbage or because memory ran short"
                                   : ": memory ran short, so the allocator gave cached memory back")});
    for (std::size_t index = 0; index < std::min(explanation.retries.size(), most); ++index) {
        const RecordedRetry& retry = recorded.first_retries[index];
        table.add({"", fmt::format("{} for {} at event {}: {}", format_size(retry.released), format_size(retry.size),
                                   retry.event, origin_text(explanation.retries[index]))},
                  Tone::Faint);
    }
}

std::string failures_text(const Metrics& metrics) {
    if (metrics.oom + metrics.rejected == 0) {
        return "none";
    }
    const std::string survived =
        metrics.survived_oom > 0 ? fmt::format(" (the program survived {})", format_count(metrics.survived_oom)) : "";
    const std::string ooms =
        metrics.oom > 0 ? fmt::format("{} out of memory{}", format_count(metrics.oom), survived) : "";
    return metrics.rejected == 0
               ? ooms
               : fmt::format("{}{}{} rejected", ooms, ooms.empty() ? "" : ", ", format_count(metrics.rejected));
}

void add_checks(Table& table, const Report& report, bool is_all) {
    if (report.violation_count() > 0) {
        table.add({"violations", format_count(report.violation_count())}, Tone::Bad);
    } else if (is_all || !report.verdict) {
        table.add({"violations", report.verdict ? "none" : "not checked"});
    }
    if (report.audit.leak) {
        table.add({"emptied heap", "worse than new: the strategy leaks"}, Tone::Bad);
    } else if (report.audit.is_leak_checked) {
        table.add({"emptied heap", "serves its largest block again"});
    }
}

std::string figures_table(const PreparedTrace& prepared, const Report& report, Paint paint, Detail detail) {
    const Metrics& metrics = report.metrics;
    Table table("<<");
    const bool is_all = detail == Detail::All;
    table.add({"peak footprint", format_size(metrics.peak_footprint)}, Tone::Strong);
    if (const std::optional<Bytes> real = prepared.recorded.peak_reserved;
        real && (!report.fidelity || report.fidelity->first_difference)) {
        table.add({"recorded peak", format_size(*real) + " reserved"});
    }
    table.add({"peak requested", fmt::format("{}, an efficiency of {}", format_size(metrics.peak_requested),
                                             percent(metrics.efficiency()))});
    if (metrics.peak_requested != prepared.summary.peak_requested) {
        table.add({"lower bound", format_size(prepared.summary.peak_requested) + " to serve every request"});
    }
    if (report.traits.has_segments && is_all) {
        table.add(
            {"fragmentation",
             fmt::format("{} internal, {} external; largest free range {}", percent(metrics.internal_fragmentation()),
                         percent(metrics.external_fragmentation()), format_size(metrics.at_peak.largest_free))});
    }
    if (report.traits.has_segments && (is_all || metrics.driver_time > Nanos{})) {
        table.add({"driver calls", driver_text(metrics)});
    }
    if (report.course == Course::Exact && prepared.recorded.retries > 0) {
        add_retries(table, prepared.recorded, report.explanation, is_all ? kMaxEvents : 1);
    }

    if (metrics.stalls > 0) {
        table.add({"stalls",
                   fmt::format("{}, lasting {}", format_count(metrics.stalls), format_duration(metrics.stall_time))});
    }
    if (metrics.queue_waits > 0) {
        table.add({"queue waits", format_count(metrics.queue_waits)});
    }
    if (is_all || metrics.failed_requests() > 0) {
        table.add({"failed requests", failures_text(metrics)}, metrics.failed_requests() > 0 ? Tone::Bad : Tone::Plain);
    }
    add_checks(table, report, is_all);
    const Growth& growth = prepared.program->growth;
    table.add({"leak", trend_text(growth)}, growth.trend() == LeakTrend::Growing ? Tone::Bad : Tone::Plain);

    if (report.real && report.real->touch) {
        table.add({"touched", touch_summary(*report.real->touch)},
                  report.corrupted_blocks() > 0 ? Tone::Bad : Tone::Plain);
    }
    return table.render(paint);
}

std::string moment_text(const Trace& trace, const Report& report, const Breakdown& breakdown,
                        const HeapExplanation& heap, Paint paint, Detail detail) {
    return report.traits.has_segments ? heap_text(trace, breakdown, heap, paint, detail)
                                      : sites_text(heap, breakdown.requested, paint, detail);
}

std::string oom_title(const Trace& trace, const Metrics& metrics, const Oom& oom) {
    const bool is_first = metrics.first_oom && metrics.first_oom->block == oom.block;
    const char* kind = oom.failed_in_recording ? "Fatally out of memory" : "Out of memory";
    return fmt::format("{}, {}: id {} asked for {}. Cause: {}.", is_first ? "First out of memory" : kind,
                       oom.is_in_start ? "among the blocks that were live at the start"
                                       : fmt::format("at event {}", oom.event),
                       shown_id(trace, oom.block), format_size(oom.size), kOomCauseNames.at(raw(oom.cause)));
}

std::string oom_text(const PreparedTrace& prepared, const Report& report, const Oom& oom, Paint paint, Detail detail) {
    const Trace& trace = prepared.trace();
    const ExplainedOom& explained = report.explanation.ooms.at(oom.block);
    const std::string message = failure_message(report, oom);
    const std::string held = report.traits.has_segments
                                 ? fmt::format("The strategy held {} then:", format_size(oom.held.total))
                                 : fmt::format("{} was live then, and {} freed but busy.",
                                               format_size(oom.held.requested), format_size(oom.held.pending));
    return fmt::format(
        "\n{}\n{}{}The request: {}\n\n{}\n{}", paint(Tone::Bad, oom_title(trace, report.metrics, oom)),
        paragraph(explain_failure(prepared, report, oom)),
        message.empty() ? ""
                        : paragraph(fmt::format("As {}'s error counts: {}.", report.strategy.info().models, message)),
        origin_text(explained.request), held, moment_text(trace, report, oom.held, explained.heap, paint, detail));
}

/// The failure that matters, after a word on an earlier one that the program survived.
std::string ooms_text(const PreparedTrace& prepared, const Report& report, Paint paint, Detail detail) {
    const Metrics& metrics = report.metrics;
    std::string text = report.is_overruled ? '\n' + paint(Tone::Bad, paragraph(std::string(kOverruledText))) : "";
    const std::optional<Oom>& telling = metrics.telling_oom();
    if (!telling || !metrics.first_oom) {
        return text;
    }
    if (const Oom& first = *metrics.first_oom; first.block != telling->block) {
        text += '\n' + paragraph(fmt::format("The program survived {}, and went on without that memory. The first was "
                                             "at event {}: id {} asked for {}, at {}.",
                                             count_of(metrics.survived_oom, "failure"), first.event,
                                             shown_id(prepared.trace(), first.block), format_size(first.size),
                                             origin_text(report.explanation.ooms.at(first.block).request)));
    }
    return text + oom_text(prepared, report, *telling, paint, detail);
}

std::string peak_text(const Trace& trace, const Report& report, Paint paint, Detail detail) {
    const Metrics& metrics = report.metrics;
    if (!report.traits.has_segments) {
        return metrics.peak_requested == 0_B
                   ? ""
                   : fmt::format(
                         "\n{}\n{}",
                         paint(Tone::Strong, fmt::format("The pool shows no segments. The requests peak at event {}.",
                                                         metrics.peak_event)),
                         sites_text(report.explanation.peak, metrics.at_peak.requested, paint, detail));
    }
    const std::string title =
        "The footprint at its peak, " +
        (metrics.peaks_in_start ? "when the recording began" : fmt::format("event {}", metrics.peak_event));
    if (const std::optional<Oom>& oom = metrics.telling_oom(); oom && oom->held == metrics.at_peak) {
        return fmt::format("\n{}, is the same.\n", title);
    }
    return fmt::format("\n{}\n{}", paint(Tone::Strong, title + ':'),
                       heap_text(trace, metrics.at_peak, report.explanation.peak, paint, detail));
}

/// The strategy, and how the run relates to a recording.
std::string run_text(const PreparedTrace& prepared, const Report& report, Paint paint) {
    constexpr std::size_t kLongestSpec = 150;
    const std::string spec = report.strategy.spelled_out();
    const std::string text = (spec.size() <= kLongestSpec ? spec : printable(report.strategy.as_written())) + '\n';
    if (prepared.lacks_history() && report.fidelity) {
        return text + "The heap as the snapshot shows it. There is no history to replay.\n";
    }
    if (prepared.shows_only_failure() && report.fidelity && !report.fidelity->first_difference) {
        return text + "The heap as the log shows it, where the request fails in the model too.\n";
    }
    if (const std::optional<Fidelity>& fidelity = report.fidelity) {
        const bool differs = fidelity->first_difference.has_value();
        return text +
               paint(differs ? Tone::Bad : Tone::Good,
                     fmt::format("{}: {} of {} addresses and {} of {} driver calls match the recording.",
                                 exactness_text(prepared, *fidelity), format_count(fidelity->allocs_matched),
                                 format_count(fidelity->allocs), format_count(fidelity->driver_events_matched),
                                 format_count(fidelity->driver_events))) +
               '\n';
    }
    const std::string prediction = prediction_text(prepared, report);
    return prediction.empty() ? text : text + paragraph(prediction);
}

/// In brief, only the first is given in full.
std::string tips_text(const std::vector<Tip>& tips, Paint paint, Detail detail) {
    std::string text = tips.empty() ? "" : '\n' + paint(Tone::Strong, "What to do:") + '\n';
    for (const Tip& tip : tips) {
        const std::string lines = paragraph(
            detail == Detail::All || &tip == tips.data() ? tip.text : capitalised(tip.brief), kParagraphWidth - 2);
        std::string_view lead = "- ";
        for (const std::string_view line : split_at(lines, '\n')) {
            text += fmt::format("{}{}\n", std::exchange(lead, "  "), line);
        }
    }
    return text;
}

std::string rejected_text(const Trace& trace, const FirstRejected& request, Paint paint) {
    const std::string title =
        fmt::format("First rejected, at event {}: id {} asked for {}, aligned to {}.", request.event,
                    shown_id(trace, request.block), format_size(request.size), raw(request.align));
    return fmt::format("\n{}\nThe strategy cannot express that: it exceeds its whole heap or slab, or has an alignment "
                       "that it lacks.\n",
                       paint(Tone::Bad, title));
}

std::string violations_text(const Trace& trace, const Verdict& verdict, Paint paint) {
    Table table("<<<", 2);
    for (const Violation& violation :
         std::span(verdict.listed).first(std::min(verdict.listed.size(), kViolationsShown))) {
        table.add({fmt::format("event {}", violation.event), std::string(kViolationNames.at(raw(violation.kind))),
                   violation_text(trace, violation)});
    }
    const std::string title = verdict.count > kViolationsShown
                                  ? fmt::format("The first {} violations (--json lists more):", kViolationsShown)
                                  : "Violations:";
    return fmt::format("\n{}\n{}", paint(Tone::Bad, title), table.render(paint));
}

} // namespace

std::string replay_text(std::string_view name, const PreparedTrace& prepared, const Report& report, Paint paint,
                        Detail detail) {
    const Metrics& metrics = report.metrics;
    const Trace& trace = prepared.trace();
    std::string text = summary_text(summary_of(prepared, report), report.has_finding(), paint);
    text += fmt::format("{}{}\n{}", headline(name, prepared, report.capacity), run_text(prepared, report, paint),
                        figures_table(prepared, report, paint, detail));
    text += hardware_text(report, paint) + agreement_text(trace, report, paint) + latency_text(report, paint);
    text += ooms_text(prepared, report, paint, detail);
    if (detail == Detail::All || !metrics.first_unmet) {
        text += peak_text(trace, report, paint, detail);
    }
    text += contents_text(trace, report, paint);
    if (const std::string note = foreign_cache_note(prepared, report); !note.empty()) {
        text += '\n' + paragraph(note);
    }
    text += blocked_holes_note(prepared, report);
    for (const ExplainedMoment& moment : report.explanation.moments) {
        const std::string title =
            fmt::format("The footprint of {}{} after event {}{}:", report.traits.has_segments ? "" : "at least ",
                        format_size(moment.breakdown.total), moment.event,
                        moment.mark.empty() ? "" : ", the mark " + in_quotes(moment.mark));
        text += fmt::format("\n{}\n{}", paint(Tone::Strong, title),
                            moment_text(trace, report, moment.breakdown, moment.heap, paint, detail));
    }
    text += growth_text(prepared.program->growth, paint);
    if (metrics.first_rejected) {
        text += rejected_text(trace, *metrics.first_rejected, paint);
    }
    if (report.verdict && report.verdict->count > 0) {
        text += violations_text(trace, *report.verdict, paint);
    }
    text += corruptions_text(trace, report, paint) + tips_text(advice_for(prepared, report), paint, detail);
    return detail == Detail::All
               ? text
               : text + '\n' +
                     paint(Tone::Faint, "--verbose shows more, with each site's callers. --html FILE draws it.") + '\n';
}

} // namespace allocsim
