#include "sim/render/check.hpp"

#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"
#include "traces/model/devices.hpp"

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
    if (!change.is_worse()) {
        return "";
    }
    switch (change.metric) {
    case metric::kPeakFootprint:
        return footprint_cause(before, after);
    case metric::kRecordedPeak:
        return "that is what the recorded allocator really reserved, whatever the row's strategy";
    case metric::kFailedInRecording:
        return "the recorded program itself ran out of memory, so the work that it never did is in no figure";
    case metric::kBaselineBytes:
        return "that memory was live before the recording began, and is not in the footprint";
    default:
        return "";
    }
}

std::string mismatch_text(const Mismatch& mismatch) {
    const auto& [kind, before, after] = mismatch;
    switch (kind) {
    case Mismatch::Kind::NoRequests:
        return "the recording has no requests, so nothing was measured; a snapshot needs its history";
    case Mismatch::Kind::OtherProcessor:
        return is_host(after->device)
                   ? "the recording is of the CPU's memory, and the baseline does not say that it was"
                   : "the baseline is of the CPU's memory, and the recording is not";
    case Mismatch::Kind::NewGpu:
        return "this GPU is not in the baseline; it has " + row_summary(*after);
    case Mismatch::Kind::LostGpu:
        return "this GPU is not in the recording; it had " + row_summary(*before);
    case Mismatch::Kind::CutOff:
        return "the recording is cut off";
    case Mismatch::Kind::FewerSteps:
        return "the recording may have ended early: its steps fell " +
               format_move(Unit::Count, before->steps, after->steps);
    case Mismatch::Kind::FewerEvents:
        break;
    }
    return "the recording may have ended early: its events fell " +
           format_move(Unit::Count, before->events, after->events);
}

} // namespace

std::vector<std::string> reasons_for(const Judgement& judgement) {
    const auto& [before, after, standing, changes, mismatches] = judgement;
    if (after == nullptr) {
        return {"it is not in the results; it had " + row_summary(*before)};
    }
    const bool has_several = !after->other_gpus.empty() || (before != nullptr && !before->other_gpus.empty());
    const auto on = [&](const ResultRow* gpu) {
        return has_several && !gpu->device.empty() ? printable(gpu->device) + ": " : "";
    };
    std::vector<std::string> lines;
    lines.reserve(mismatches.size());
    for (const Mismatch& mismatch : mismatches) {
        lines.push_back(on(mismatch.new_gpu != nullptr ? mismatch.new_gpu : mismatch.old_gpu) +
                        mismatch_text(mismatch));
    }
    if (before == nullptr) {
        for (const ResultRow* gpu : after->gpus()) {
            lines.push_back(on(gpu) + "it is not in the baseline; it has " + row_summary(*gpu));
        }
        return lines;
    }
    if (!before->has_run() && !after->has_run()) {
        return {"it still has " + row_summary(*after)};
    }
    if (!before->has_run() || !after->has_run()) {
        lines.insert(lines.end(), {"it had " + row_summary(*before), "now it has " + row_summary(*after)});
        return lines;
    }
    for (const Change& change : changes) {
        lines.push_back(on(change.new_gpu) + change_text(change, *change.new_gpu));
        if (std::string remark = remark_on(change, *change.old_gpu, *change.new_gpu); !remark.empty()) {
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
