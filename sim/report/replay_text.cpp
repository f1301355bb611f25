#include "sim/report/phrases.hpp"
#include "sim/report/text.hpp"
#include "traces/support/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kViolationsShown = 10;

std::string breakdown_table(const Breakdown& breakdown, Paint paint) {
    Table table("<>><", 2);
    for (const BreakdownPart& part : kBreakdownParts) {
        const Bytes bytes = breakdown.*part.bytes;
        table.add({std::string(part.name), format_size(bytes), percent(ratio(bytes, breakdown.total)),
                   std::string(part.meaning)},
                  bytes == 0_B ? Tone::Faint : Tone::Plain);
    }
    return table.render(paint);
}

std::string driver_text(const Metrics& metrics) {
    std::string text;
    for (const CallKind kind : {CallKind::Reserve, CallKind::Release, CallKind::Map, CallKind::Unmap}) {
        if (metrics.calls(kind) > 0) {
            text += count_of(metrics.calls(kind), kCallKindNames.at(raw(kind))) + ", ";
        }
    }
    return text.empty() ? "none" : text + format_duration(metrics.driver_time) + " modelled";
}

std::string figures_table(const Subject& subject, const Report& report, Paint paint) {
    const Metrics& metrics = report.metrics;
    Table table("<<");
    table.add({"peak footprint", format_size(metrics.peak_footprint)}, Tone::Strong);
    table.add({"peak requested", format_size(metrics.peak_requested)});
    if (metrics.peak_requested != subject.summary.peak_requested) {
        table.add({"lower bound", format_size(subject.summary.peak_requested) + " to serve every request"});
    }
    table.add({"efficiency", percent(metrics.efficiency())});
    table.add({"fragmentation",
               fmt::format("{} internal, {} external; largest free range {}", percent(metrics.internal_fragmentation()),
                           percent(metrics.external_fragmentation()), format_size(metrics.at_peak.largest_free))});
    table.add({"driver calls", driver_text(metrics)});
    if (metrics.stalls > 0) {
        table.add({"stalls",
                   fmt::format("{}, lasting {}", format_count(metrics.stalls), format_duration(metrics.stall_time))});
    }
    if (metrics.queue_waits > 0) {
        table.add({"queue waits", format_count(metrics.queue_waits)});
    }
    const bool has_failures = metrics.oom + metrics.rejected > 0;
    table.add({"failed requests", has_failures ? fmt::format("{} out of memory, {} rejected", format_count(metrics.oom),
                                                             format_count(metrics.rejected))
                                               : "none"},
              metrics.failed_requests() > 0 ? Tone::Bad : Tone::Plain);
    if (report.violation_count() > 0) {
        table.add({"violations", format_count(report.violation_count())}, Tone::Bad);
    } else {
        table.add({"violations", report.verdict ? "none" : "not checked"});
    }
    return table.render(paint);
}

std::string oom_text(const Trace& trace, const FirstOom& oom, Bytes capacity, Paint paint) {
    const std::string title =
        fmt::format("First out of memory, at event {}: id {} asked for {}. Cause: {}.", oom.event,
                    shown_id(trace, oom.block), format_size(oom.size), kOomCauseNames.at(raw(oom.cause)));
    return fmt::format("\n{}\n{}The strategy held {} then:\n{}", paint(Tone::Bad, title),
                       paragraph(explain_oom(oom, capacity)), format_size(oom.held.total),
                       breakdown_table(oom.held, paint));
}

std::string rejected_text(const Trace& trace, const FirstRejected& request, Paint paint) {
    const std::string title =
        fmt::format("First rejected, at event {}: id {} asked for {}, aligned to {}.", request.event,
                    shown_id(trace, request.block), format_size(request.size), raw(request.align));
    return fmt::format("\n{}\nThe strategy cannot express that: it exceeds its whole heap or slab, or has an alignment "
                       "that it lacks.\n",
                       paint(Tone::Bad, title));
}

std::string describe(const Trace& trace, const Violation& violation) {
    const std::string id = shown_id(trace, violation.block);
    const std::string other = violation.other ? shown_id(trace, *violation.other) : "";
    switch (violation.kind) {
    case ViolationKind::Overlap:
        return fmt::format("id {} got bytes of id {}, which is live", id, other);
    case ViolationKind::Hazard:
        return fmt::format("id {} got bytes of id {}, which another queue may still be using", id, other);
    case ViolationKind::Misaligned:
        return fmt::format("id {} is not at a multiple of its alignment", id);
    case ViolationKind::TooShort:
        return fmt::format("id {} got fewer bytes than it asked for", id);
    case ViolationKind::OutOfBounds:
        break;
    }
    return fmt::format("id {} lies outside the memory that the strategy holds", id);
}

std::string violations_text(const Trace& trace, const Verdict& verdict, Paint paint) {
    Table table("<<<", 2);
    for (const Violation& violation :
         std::span(verdict.listed).first(std::min(verdict.listed.size(), kViolationsShown))) {
        table.add({fmt::format("event {}", violation.event), std::string(kViolationNames.at(raw(violation.kind))),
                   describe(trace, violation)});
    }
    const std::string title = verdict.count > kViolationsShown
                                  ? fmt::format("The first {} violations (--json lists more):", kViolationsShown)
                                  : "Violations:";
    return fmt::format("\n{}\n{}", paint(Tone::Bad, title), table.render(paint));
}

} // namespace

std::string replay_text(std::string_view name, const Subject& subject, const Report& report, Paint paint) {
    const Metrics& metrics = report.metrics;
    std::string text =
        fmt::format("{}{}\n\n{}\nThe footprint at its peak, event {}:\n{}", headline(name, subject, report.capacity),
                    report.strategy.spelled_out(), figures_table(subject, report, paint), metrics.peak_event,
                    breakdown_table(metrics.at_peak, paint));
    text += blocked_holes_note(subject, report);
    if (metrics.first_oom) {
        text += oom_text(subject.loaded.trace, *metrics.first_oom, report.capacity, paint);
    }
    if (metrics.first_rejected) {
        text += rejected_text(subject.loaded.trace, *metrics.first_rejected, paint);
    }
    if (report.verdict && report.verdict->count > 0) {
        text += violations_text(subject.loaded.trace, *report.verdict, paint);
    }
    return text;
}

} // namespace allocsim
