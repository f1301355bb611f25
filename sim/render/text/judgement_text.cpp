#include "sim/render/check.hpp"

#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string first_finding_text(const std::optional<FirstFinding>& finding) {
    return finding ? fmt::format(", first at event {} ({})", finding->event, printable(finding->what)) : "";
}

std::string row_summary(const ResultRow& row) {
    if (!row.has_run()) {
        return "an error: " + printable(row.error);
    }
    std::string text = "peak_footprint " + format_size(Bytes{row.value(metric::kPeakFootprint)});
    if (row.failed_requests() > 0) {
        text += "; " + count_of(row.failed_requests(), "failed request") + first_finding_text(row.first_oom);
    }
    if (const std::uint64_t failed = row.value(metric::kFailedInRecording); failed > 0) {
        text += "; " + count_of(failed, "request") + " that failed in the recording";
    }
    if (const std::uint64_t violations = row.value(metric::kViolationCount); violations > 0) {
        text += "; " + count_of(violations, "violation") + first_finding_text(row.first_violation);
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
    return text + (change.metric == metric::kOom ? first_finding_text(row.first_oom) : "") +
           (change.metric == metric::kViolationCount ? first_finding_text(row.first_violation) : "");
}

/// Whether to look at the program or at the allocator.
std::string footprint_cause(const ResultRow& before, const ResultRow& after) {
    const std::uint64_t old = before.value(metric::kLowerBound);
    const std::uint64_t now = after.value(metric::kLowerBound);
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
    if (change.metric == metric::kPeakFootprint && change.after < change.before && after.events < before.events / 2) {
        return "the recording may have ended early: its events fell " +
               format_move(Unit::Count, before.events, after.events);
    }
    if (!change.is_worse()) {
        return "";
    }
    switch (change.metric) {
    case metric::kPeakFootprint:
        return footprint_cause(before, after);
    case metric::kFailedInRecording:
        return "the recorded program itself ran out of memory, so the work that it never did is in no figure";
    case metric::kBaselineBytes:
        return "that memory was live before the recording began, and is not in the footprint";
    default:
        return "";
    }
}

} // namespace

std::vector<std::string> reasons_for(const Judgement& judgement) {
    const auto& [before, after, standing, changes] = judgement;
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

} // namespace allocsim
