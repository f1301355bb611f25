#include "sim/render/html/answer.hpp"

#include "sim/render/compare.hpp"
#include "sim/render/text/advice_text.hpp"
#include "sim/render/text/audit_text.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/summary_text.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// A pin below this share of the footprint is not worth a sentence.
constexpr double kLeastPinShare = 0.01;

std::string footprint_clause(const PreparedTrace& prepared, const Report& report) {
    const bool is_lower_bound = !report.fidelity && (prepared.lacks_history() || !prepared.why_at_least().empty());
    return fmt::format("{} {} for {} of requests: {} efficient.",
                       is_lower_bound ? "the peak is at least" : "memory peaks at",
                       format_range(report.lowest_footprint(), report.highest_footprint()),
                       format_size(report.metrics.peak_requested), percent(report.metrics.efficiency()));
}

std::string waste_sentence(const Report& report) {
    if (!report.traits.has_segments) {
        return "The driver's pool shows no segments, so the waste cannot be told apart.";
    }
    const Breakdown& peak = report.metrics.at_peak;
    const auto waste = std::span(kBreakdownParts).subspan<1>();
    const BreakdownPart& worst =
        *std::ranges::max_element(waste, {}, [&](const auto& part) { return peak.*part.bytes; });
    if (peak.*worst.bytes == 0_B) {
        return "Nothing is wasted at the peak.";
    }
    // Without this, the waste would seem to contradict the efficiency, which goes by the most that is ever requested.
    const std::string when = format_size(peak.requested) == format_size(report.metrics.peak_requested)
                                 ? ""
                                 : fmt::format(", when only {} is requested,", format_size(peak.requested));
    std::string text = fmt::format("The largest waste at the peak{} is {} {} ({} of the footprint): {}.", when,
                                   format_size(peak.*worst.bytes), worst.name,
                                   percent(ratio(peak.*worst.bytes, peak.total)), worst.meaning);
    const std::vector<Pin>& pins = report.explanation.peak.pins;
    if (!pins.empty() && ratio(pins[0].pinned, peak.total) >= kLeastPinShare) {
        text += fmt::format(" {} is stranded by {} in {} ({}).", format_size(pins[0].pinned), format_size(pins[0].size),
                            count_of(pins[0].blocks, "block"), origin_text(pins[0].origin));
    }
    return text;
}

/// The worst first. Each starts in lower case.
std::vector<std::string> finding_clauses(const PreparedTrace& prepared, const Report& report) {
    const Trace& trace = prepared.trace();
    std::vector<std::string> clauses;
    if (report.audit.leak) {
        clauses.push_back(fmt::format("the strategy leaks: {}.", leak_clause(*report.audit.leak)));
    }
    if (const std::optional<Agreement>& agreement = report.audit.agreement; agreement && agreement->mismatch) {
        clauses.push_back(fmt::format("the reference differs at event {}: {}.",
                                      format_count(agreement->mismatch->event),
                                      mismatch_clause(trace, *agreement->mismatch)));
    }
    if (report.is_overruled) {
        clauses.emplace_back("the recording shows that the program runs out of memory, though this run does not.");
    } else if (const std::optional<Oom>& oom = report.metrics.telling_oom();
               oom && (report.fidelity || !oom->is_survived)) {
        clauses.push_back(fmt::format("a request for {} runs out of memory {}. Cause: {}.", format_size(oom->size),
                                      oom->is_in_start ? "at the start" : "at event " + format_count(oom->event),
                                      kOomCauseNames.at(raw(oom->cause))));
    }
    if (report.corrupted_blocks() > 0) {
        clauses.push_back(
            fmt::format("the device shows corrupted bytes in {}.", count_of(report.corrupted_blocks(), "block")));
    }
    if (report.verdict && report.verdict->count > 0) {
        const Violation& first = report.verdict->listed.front();
        clauses.push_back(fmt::format("the verifier finds {}. The first, at event {}: {} ({}).",
                                      count_of(report.verdict->count, "violation"), format_count(first.event),
                                      kViolationNames.at(raw(first.kind)), violation_text(trace, first)));
    }
    if (const std::optional<FirstRejected>& rejected = report.metrics.first_rejected) {
        clauses.push_back(fmt::format("a request for {} is rejected for its size or alignment at event {}.",
                                      format_size(rejected->size), format_count(rejected->event)));
    }
    clauses.push_back(footprint_clause(prepared, report));
    return clauses;
}

std::string failure_sentences(const PreparedTrace& prepared, const Report& report) {
    const std::optional<Oom>& oom = report.metrics.telling_oom();
    return oom ? fmt::format("{} The request: {}.", explain_failure(prepared, report, *oom),
                             origin_text(report.explanation.ooms.at(oom->block).request))
               : "";
}

std::string recording_sentence(const PreparedTrace& prepared, const Report& report) {
    const std::optional<Fidelity>& fidelity = report.fidelity;
    std::string text = fidelity ? "" : prediction_text(prepared, report);
    if (fidelity && !prepared.lacks_history() && !prepared.shows_only_failure()) {
        text = fmt::format("{}: {} of {} addresses match the recording.", exactness_text(prepared, *fidelity),
                           format_count(fidelity->allocs_matched), format_count(fidelity->allocs));
    }
    if (const std::optional<Bytes> real = prepared.recorded.peak_reserved;
        real && (!fidelity || fidelity->first_difference)) {
        text += fmt::format("{}The recording itself reserved {}.", text.empty() ? "" : " ", format_size(*real));
    }
    return text;
}

/// Of the text's summary, what the page's own sentences do not say.
std::string next_sentences(const PreparedTrace& prepared, const Report& report) {
    std::string text;
    for (const std::string& line : summary_of(prepared, report)) {
        if (line.starts_with("Next") ||
            (line.starts_with("Why") && !report.has_finding() && report.explanation.peak.categories)) {
            text += (text.empty() ? "" : " ") + line;
        }
    }
    return text;
}

std::string device_sentence(const Report& report) {
    if (!report.real) {
        return "";
    }
    const DriverIdentity& identity = report.real->figures.identity;
    return fmt::format("It ran on {} ({}), and not on the model.", identity.backend, printable(identity.device));
}

std::string growth_sentence(const Growth& growth) {
    if (growth.sites.empty()) {
        return "";
    }
    const GrowingSite& site = growth.sites.front();
    return fmt::format("Live memory grows from step to step, as a leak or a cache does: by {} in {} ({}).",
                       format_size(site.total), count_of(site.rises, "rise"), origin_text({site.site, site.via}));
}

} // namespace

Answer answer_for_run(const std::string& name, const PreparedTrace& prepared, const Report& report) {
    std::vector<std::string> clauses = finding_clauses(prepared, report);
    Answer answer{fmt::format("Under {}, {}", name, clauses.front()), {}, report.has_finding()};
    std::string rest;
    for (const std::string& clause : std::span(clauses).subspan(1)) {
        rest += capitalised(clause) + ' ';
    }
    std::string holes(trim(blocked_holes_note(prepared, report)));
    std::ranges::replace(holes, '\n', ' ');
    answer.details = {failure_sentences(prepared, report),  rest + waste_sentence(report),
                      next_sentences(prepared, report),     holes,
                      foreign_cache_note(prepared, report), growth_sentence(prepared.program->growth),
                      recording_sentence(prepared, report), device_sentence(report)};
    std::erase(answer.details, "");
    std::ranges::transform(advice_for(prepared, report), std::back_inserter(answer.advice), &Tip::text);
    return answer;
}

Answer answer_for_comparison(const PreparedTrace& prepared, std::span<const Row> rows) {
    const std::string conclusion = compare_conclusion(prepared, rows);
    std::vector<std::string_view> lines = split_at(conclusion, '\n');
    std::erase(lines, "");
    const auto best = std::ranges::find(rows, 1U, &Row::rank);
    if (best == rows.end() || lines.empty()) {
        return {"None of these strategies has a rank."};
    }
    Answer answer{std::string(lines.front()), {lines.begin() + 1, lines.end()}, best->report.has_finding()};
    if (std::ranges::any_of(rows, [](const Row& row) { return row.report.metrics.failed_requests() > 0; })) {
        answer.details.emplace_back("Where requests failed, the footprint leaves them out.");
    }
    for (const Row& row : rows) {
        if (const std::optional<HeapLeak>& leak = row.report.audit.leak) {
            answer.details.push_back(
                fmt::format("Under {}, the strategy leaks: {}.", name_of(row), leak_clause(*leak)));
        }
    }
    if (const std::optional<Bytes> real = prepared.recorded.peak_reserved) {
        answer.details.push_back(fmt::format("The recording itself reserved {}.", format_size(*real)));
    }
    if (std::ranges::count(rows, Role::Cold, &Row::role) > 0) {
        answer.details.push_back(fmt::format("Every row but the recording starts cold{}, so judge it by the cold one.",
                                             prepared.may_be_too_low() ? " and may be too low" : ""));
    }
    return answer;
}

} // namespace allocsim
