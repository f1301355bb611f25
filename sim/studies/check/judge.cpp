#include "sim/studies/check/judge.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace allocsim::regress {
namespace {

std::vector<Change> changes_between(const ResultRow& before, const ResultRow& after, const Tolerances& tolerances) {
    std::vector<Change> changes;
    for (const MetricInfo& info : kMetrics) {
        // Such bytes would be in the footprint, had the recording begun earlier.
        const bool borrows = info.metric == Metric::BaselineBytes && !tolerances.contains(info.metric);
        const auto tolerance = tolerances.find(borrows ? Metric::PeakFootprint : info.metric);
        const bool has_tolerance = tolerance != tolerances.end();
        const std::uint64_t old = before.value(info.metric);
        if ((info.is_always_judged || has_tolerance) && old != after.value(info.metric)) {
            changes.push_back(
                {info.metric, old, after.value(info.metric), has_tolerance ? tolerance->second.allowance(old) : 0});
        }
    }
    return changes;
}

Standing standing_of(const std::vector<Change>& changes) {
    if (std::ranges::any_of(changes, &Change::is_worse)) {
        return Standing::Worse;
    }
    if (std::ranges::any_of(changes, [](const Change& change) { return change.after > change.before; })) {
        return Standing::Tolerated;
    }
    return changes.empty() ? Standing::Same : Standing::Better;
}

bool has_finding(const ResultRow& row) {
    return row.failed_requests() > 0 || row.value(Metric::FailedInRecording) > 0 ||
           row.value(Metric::ViolationCount) > 0;
}

std::string incident_text(const std::optional<Incident>& incident) {
    return incident ? fmt::format(", first at event {} ({})", incident->event, printable(incident->what)) : "";
}

std::string row_summary(const ResultRow& row) {
    if (!row.has_run()) {
        return "an error: " + printable(row.error);
    }
    std::string text = "peak_footprint " + format_size(Bytes{row.value(Metric::PeakFootprint)});
    if (row.failed_requests() > 0) {
        text += "; " + count_of(row.failed_requests(), "failed request") + incident_text(row.first_oom);
    }
    if (const std::uint64_t failed = row.value(Metric::FailedInRecording); failed > 0) {
        text += "; " + count_of(failed, "request") + " that failed in the recording";
    }
    if (const std::uint64_t violations = row.value(Metric::ViolationCount); violations > 0) {
        text += "; " + count_of(violations, "violation") + incident_text(row.first_violation);
    }
    return text;
}

std::string change_text(const Change& change, const ResultRow& row) {
    const MetricInfo& info = info_of(change.metric);
    std::string text = fmt::format("{} {} {}", info.key, change.after > change.before ? "rose" : "fell",
                                   format_move(info.unit, change.before, change.after));
    if (info.unit != Unit::Count) {
        text += ": " + format_step(info.unit, change.before, change.after);
    }
    if (change.after < change.before) {
        return text;
    }
    if (change.allowance > 0) {
        text += fmt::format(", {} the tolerance of {}", change.is_worse() ? "beyond" : "within",
                            format_amount(info.unit, change.allowance));
    }
    return text + (change.metric == Metric::Oom ? incident_text(row.first_oom) : "") +
           (change.metric == Metric::ViolationCount ? incident_text(row.first_violation) : "");
}

/// Whether to look at the program or at the allocator.
std::string footprint_cause(const ResultRow& before, const ResultRow& after) {
    const std::uint64_t old = before.value(Metric::LowerBound);
    const std::uint64_t now = after.value(Metric::LowerBound);
    if (now > old) {
        return "the program itself asks for more at its peak: " + format_step(Unit::Size, old, now);
    }
    if (!before.spelled_out.empty() && before.spelled_out != after.spelled_out) {
        return "the strategy's parameters changed, from " + printable(before.spelled_out);
    }
    return after.failed_requests() < before.failed_requests()
               ? "it serves requests that failed before"
               : "the program asks for no more at its peak, so the allocator wastes more";
}

/// What a change means, where its figures do not say. Empty otherwise.
std::string remark_on(const Change& change, const ResultRow& before, const ResultRow& after) {
    if (change.metric == Metric::PeakFootprint && change.after < change.before && after.events < before.events / 2) {
        return "the recording may have ended early: its events fell " +
               format_move(Unit::Count, before.events, after.events);
    }
    if (!change.is_worse()) {
        return "";
    }
    switch (change.metric) {
    case Metric::PeakFootprint:
        return footprint_cause(before, after);
    case Metric::FailedInRecording:
        return "the recorded program itself ran out of memory, so the work that it never did is in no figure";
    case Metric::BaselineBytes:
        return "that memory was live before the recording began, and is not in the footprint";
    default:
        return "";
    }
}

} // namespace

std::vector<std::string> Judgement::reasons() const {
    if (after == nullptr) {
        return {"it is not in the results; it had " + row_summary(*before)};
    }
    if (before == nullptr) {
        return {"it is not in the baseline; it has " + row_summary(*after)};
    }
    if (!before->has_run() && !after->has_run()) {
        return {"it still has " + row_summary(*after)};
    }
    if (!before->has_run() || !after->has_run()) {
        return {"it had " + row_summary(*before), "now it has " + row_summary(*after)};
    }
    std::vector<std::string> lines;
    for (const Change& change : changes) {
        lines.push_back(change_text(change, *after));
        if (std::string remark = remark_on(change, *before, *after); !remark.empty()) {
            lines.push_back(std::move(remark));
        }
    }
    for (const std::string& warning : after->warnings) {
        if (!changes.empty() && std::ranges::count(before->warnings, warning) == 0) {
            lines.push_back("a new warning: " + printable(warning));
        }
    }
    return lines;
}

Judgement judge(const ResultRow* before, const ResultRow* after, const Tolerances& tolerances) {
    Judgement judgement{before, after};
    if (after == nullptr) {
        judgement.standing = Standing::Vanished;
    } else if (!after->has_run()) {
        judgement.standing = before != nullptr && !before->has_run() ? Standing::StillBroken : Standing::Broken;
    } else if (before != nullptr && before->has_run()) {
        judgement.changes = changes_between(*before, *after, tolerances);
        judgement.standing = standing_of(judgement.changes);
    } else if (has_finding(*after)) {
        judgement.standing = Standing::Worse;
    } else {
        judgement.standing = before == nullptr ? Standing::New : Standing::Better;
    }
    return judgement;
}

std::vector<Judgement> judge_all(const Results& baseline, const Results& current) {
    std::map<RowKey, const ResultRow*> unmatched;
    for (const ResultRow& row : baseline.rows) {
        unmatched[row.key] = &row;
    }
    std::vector<Judgement> judgements;
    judgements.reserve(current.rows.size());
    for (const ResultRow& row : current.rows) {
        judgements.push_back(judge(std::exchange(unmatched[row.key], nullptr), &row, current.tolerances));
    }
    for (const ResultRow& row : baseline.rows) {
        if (unmatched[row.key] != nullptr) {
            judgements.push_back(judge(&row, nullptr, current.tolerances));
        }
    }
    return judgements;
}

} // namespace allocsim::regress
