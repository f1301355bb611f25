#include "sim/render/text/summary_text.hpp"

#include "sim/render/text/advice_text.hpp"
#include "sim/render/text/audit_text.hpp"
#include "sim/render/text/explanation_text.hpp"
#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// The one or two largest categories, or else the largest site.
std::string holders_clause(const std::optional<CategoryBytes>& categories,
                           const std::pair<std::string, Bytes>& largest_site, Bytes requested, std::size_t most) {
    const auto share = [&](Bytes bytes) { return fmt::format("{:.0f}%", 100 * ratio(bytes, requested)); };
    if (categories) {
        const CategoryBytes& bytes = *categories;
        std::array order = kCategories;
        std::ranges::stable_sort(order, std::greater{}, [&](Category category) { return bytes[category]; });
        if (order[0] != Category::Other && bytes[order[0]] > 0_B) {
            const bool has_second = most > 1 && order[1] != Category::Other && ratio(bytes[order[1]], requested) >= 0.1;
            return fmt::format("{} {} {} of the requests{}", category_text(order[0]),
                               order[0] == Category::Optimizer ? "is" : "are", share(bytes[order[0]]),
                               has_second ? fmt::format(", and {} {}", category_text(order[1]), share(bytes[order[1]]))
                                          : "");
        }
    }
    const auto& [site, bytes] = largest_site;
    if (bytes == 0_B || site == kUnlabelledSite || site == kNoOwnFrame) {
        return "";
    }
    return fmt::format("{} of the requests are {}{}", share(bytes), site.starts_with("allocated ") ? "" : "from ",
                       short_site(site));
}

std::string holders_at_failure(const HeapExplanation& heap, Bytes requested) {
    const Share largest = heap.sites.empty() ? Share{} : heap.sites.front().whole;
    return holders_clause(heap.categories, {largest.name, largest.bytes}, requested, 1);
}

/// When most is requested, which is the moment that the advice is about too.
std::string holders_at_peak(const PreparedTrace& prepared, std::size_t most) {
    const Program& program = *prepared.program;
    const auto largest = std::ranges::max_element(program.peak_sites, {}, [](const auto& site) { return site.second; });
    return largest == program.peak_sites.end()
               ? ""
               : holders_clause(program.peak_categories, *largest, prepared.summary.peak_requested, most);
}

std::string waste_clause(const Report& report) {
    constexpr double kNotableShare = 0.2;
    const Breakdown& peak = report.metrics.at_peak;
    if (report.traits.preallocates && ratio(peak.largest_free, peak.total) >= kNotableShare) {
        return fmt::format("{} is preallocated, and free in one piece", format_size(peak.largest_free));
    }
    const auto waste = std::span(kBreakdownParts).subspan<1>();
    const BreakdownPart& worst =
        *std::ranges::max_element(waste, {}, [&](const auto& part) { return peak.*part.bytes; });
    return report.traits.has_segments && ratio(peak.*worst.bytes, peak.total) >= kNotableShare
               ? fmt::format("{} is {}", format_size(peak.*worst.bytes), worst.name)
               : "";
}

std::string why_line(const std::string& first, const std::string& second) {
    const std::string both = first + (first.empty() || second.empty() ? "" : "; ") + second;
    return both.empty() ? "" : "Why: " + both + '.';
}

std::string failure_line(const Report& report, const Oom& oom) {
    std::string lead = "Out of memory";
    if (const std::optional<Spread>& spread = report.spread; spread && spread->failed_runs < spread->runs) {
        lead = fmt::format("{} of {} predicted runs are out of memory", spread->failed_runs, spread->runs);
    } else if (spread && report.course != Course::Exact) {
        lead = "It would be out of memory";
    }
    return fmt::format("{} {}: a request for {} fails, with {} held.", lead,
                       oom.is_in_start ? "at the start" : fmt::format("at event {}", oom.event), format_size(oom.size),
                       format_size(report.traits.has_segments ? oom.held.total : oom.held.requested));
}

std::string peak_line(const PreparedTrace& prepared, const Report& report) {
    const std::string requested = format_size(report.metrics.peak_requested);
    if (prepared.lacks_history()) {
        return fmt::format("The snapshot shows one moment, and no peak: {} held, for {} of requests.",
                           format_size(report.metrics.peak_footprint), requested);
    }
    const bool is_real = report.fidelity && prepared.recorded.peak_reserved;
    const bool is_lower_bound = !report.fidelity && !prepared.why_at_least().empty();
    const char* verb =
        !report.fidelity && (report.spread || prepared.recorded.peak_reserved || prepared.trace().header.margin_percent)
            ? "Memory would peak at"
            : "Memory peaks at";
    const Bytes baseline = prepared.trace().header.baseline;
    const std::string line = fmt::format(
        "{}{} {}, for {} of requests{}.", prepared.summary.fatal_request ? "The program ran out of memory. " : "",
        is_lower_bound ? "The peak is at least" : verb,
        is_real ? format_size(saturating_sub(prepared.recorded.peak_reserved.value_or(0_B), baseline))
                : format_range(report.lowest_footprint(), report.highest_footprint()),
        requested,
        baseline > 0_B ? fmt::format(", on top of {} {}", format_size(baseline),
                                     prepared.trace().header.facts.program ? "of arguments and results" : "from before")
                       : "");
    if (report.fidelity && report.metrics.survived_oom > 0) {
        return line + fmt::format(" It survived {}.", count_of(report.metrics.survived_oom, "failure"));
    }
    return prepared.program->growth.threatens(prepared.summary.peak_requested) ? line + " It grows with the steps."
                                                                               : line;
}

/// What happened and why, where the strategy or the device is at fault; nothing otherwise.
std::vector<std::string> fault_lines(const Trace& trace, const Report& report) {
    if (report.verdict && report.verdict->count > 0) {
        const Violation& first = report.verdict->listed.front();
        return {fmt::format("The verifier finds {}, the first at event {}.",
                            count_of(report.verdict->count, "violation"), first.event),
                fmt::format("Why: {}.", violation_text(trace, first)),
                "Next: allocsim shrink cuts the trace to the few events that show it."};
    }
    if (report.corrupted_blocks() > 0) {
        return {fmt::format("The device shows corrupted bytes in {}.", count_of(report.corrupted_blocks(), "block"))};
    }
    if (report.audit.leak) {
        return {"The strategy leaks, though it claims to recover.",
                fmt::format("Why: {}.", leak_clause(*report.audit.leak)),
                "Next: allocsim fuzz looks for a short trace that shows it."};
    }
    if (const std::optional<Agreement>& agreement = report.audit.agreement; agreement && agreement->mismatch) {
        return {fmt::format("The strategy and its reference first differ at event {}.", agreement->mismatch->event),
                "Next: allocsim shrink --against cuts the trace to the few events that show it."};
    }
    if (const std::optional<FirstRejected>& rejected = report.metrics.first_rejected;
        rejected && !report.metrics.first_unmet) {
        return {fmt::format("The strategy rejects a request for {} at event {}.", format_size(rejected->size),
                            rejected->event),
                "Why: it cannot express that size or alignment.",
                "Next: change its parameters; allocsim strategies lists them."};
    }
    return {};
}

} // namespace

std::vector<std::string> summary_of(const PreparedTrace& prepared, const Report& report) {
    std::vector<std::string> lines = fault_lines(prepared.trace(), report);
    if (!lines.empty()) {
        return lines;
    }
    if (const std::optional<Oom>& oom = report.metrics.first_unmet) {
        const auto explained = report.explanation.ooms.find(oom->block);
        const bool is_too_much = oom->cause == OomCause::Capacity && explained != report.explanation.ooms.end();
        lines = {failure_line(report, *oom),
                 why_line(brief_cause(prepared, report, *oom),
                          is_too_much ? holders_at_failure(explained->second.heap, oom->held.requested) : "")};
    } else if (report.is_overruled) {
        lines = {"The recording shows that the program runs out of memory, though this run does not."};
    } else {
        const std::string waste = waste_clause(report);
        lines = {peak_line(prepared, report), why_line(holders_at_peak(prepared, waste.empty() ? 2 : 1), waste)};
    }
    if (const std::vector<Tip> tips = advice_for(prepared, report); !tips.empty()) {
        lines.push_back("Next: " + tips.front().brief);
    }
    std::erase(lines, "");
    return lines;
}

std::string summary_text(const std::vector<std::string>& lines, bool is_bad, Paint paint) {
    std::string text = paint(is_bad ? Tone::Bad : Tone::Strong, lines.front()) + '\n';
    for (const std::string& line : std::span(lines).subspan(1)) {
        text += line + '\n';
    }
    return text + '\n';
}

std::string trend_text(const Growth& growth) {
    if (growth.trend() == LeakTrend::Unknown) {
        return "unknown: too few steps to tell, which takes four";
    }
    if (growth.trend() == LeakTrend::Steady) {
        return fmt::format("none: live memory is steady over {}", count_of(growth.steps, "step"));
    }
    return fmt::format("likely: live memory is growing over {}", count_of(growth.steps, "step"));
}

} // namespace allocsim
