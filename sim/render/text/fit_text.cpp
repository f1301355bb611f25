#include "sim/render/fit.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// Valid as `--capacity`, and in a larger unit too where that is long.
std::string capacity_text(Bytes capacity) {
    const std::string exact = exact_size(capacity);
    const bool is_long = exact.find_first_not_of("0123456789") > 3 && capacity > 1_KiB;
    return is_long ? fmt::format("{} ({})", exact, format_size(capacity)) : exact;
}

std::string misfit_text(const Misfit& misfit) {
    if (misfit.cause == kCannotStartCause) {
        return "it cannot start";
    }
    const std::string request = fmt::format("the request for {} at event {}", format_size(misfit.size), misfit.event);
    return misfit.cause == kRejectedCause
               ? fmt::format("it rejects {}", request)
               : fmt::format("{} is out of memory, with the cause {}", request, misfit.cause);
}

std::string no_fit_text(const PreparedTrace& prepared, const FitOptions& search, const Fit& fit) {
    const Bytes least = least_capacity(prepared);
    if (least > search.ceiling) {
        return fmt::format("does not fit, and no allocator would: the requests alone need {} more than {}.",
                           format_size(least - search.ceiling), format_size(search.ceiling));
    }
    if (!fit.below) {
        return fmt::format("was not tried, since the step exceeds {}; give a smaller --step.",
                           format_size(search.ceiling));
    }
    std::string_view remedy;
    if (fit.below->cause == kRejectedCause) {
        remedy = " It lacks that size or alignment, so change the strategy or its parameters.";
    } else if (fit.below->cause == kOomCauseNames.at(raw(OomCause::Limit))) {
        remedy = " Raise the strategy's own ceiling.";
    } else if (!is_multiple(search.ceiling, search.step)) {
        remedy = " --capacity itself is no multiple of the step, so a smaller --step may find a fit.";
    }
    return fmt::format("fits in none of the capacities tried. At the largest, {}, {}.{}",
                       capacity_text(fit.below->capacity), misfit_text(*fit.below), remedy);
}

std::string answer_text(const Fit& fit, Bytes capacity, const Report& report) {
    std::string text = fmt::format("fits in {}.", capacity_text(capacity));
    if (fit.below) {
        text += fmt::format(" At {} {}.", exact_size(fit.below->capacity), misfit_text(*fit.below));
    }
    if (!fit.is_exhaustive) {
        text += " Not every smaller step was tried.";
    }
    if (fit.larger_failure) {
        text += fmt::format(" More is not always enough: it fails at {}, the largest failure that was met.",
                            exact_size(*fit.larger_failure));
    }
    if (report.metrics.stalls > 0) {
        text += fmt::format(" It fits by waiting for busy memory {}; --no-stall finds a capacity without that.",
                            count_of(report.metrics.stalls, "time"));
    }
    if (report.violation_count() > 0) {
        text += fmt::format(" But the verifier finds {} there, so the answer is not safe.",
                            count_of(report.violation_count(), "violation"));
    }
    return text;
}

std::string fit_table(const PreparedTrace& prepared, std::span<const Fit> fits, Paint paint) {
    const Bytes least = least_capacity(prepared);
    Table table("<>>>>");
    table.add({"strategy", "capacity", "above bound", "driver time", "stalled"}, Tone::Strong);
    table.add({"lower bound", format_size(least)}, Tone::Faint);
    for (const Fit& fit : fits) {
        const std::string name = printable(fit.strategy.as_written());
        if (!fit.capacity || !fit.report) {
            table.add({name, "no fit"}, Tone::Bad);
            continue;
        }
        const Metrics& metrics = fit.report->metrics;
        table.add({name, format_size(*fit.capacity), percent(ratio(saturating_sub(*fit.capacity, least), least)),
                   format_duration(metrics.driver_time),
                   metrics.stalls > 0 ? format_duration(metrics.stall_time) : "-"},
                  fit.has_finding() ? Tone::Bad : Tone::Plain);
    }
    return table.render(paint);
}

} // namespace

std::string fit_text(std::string_view name, const Fits& result, Paint paint) {
    const auto& [prepared, search, fits] = result;
    const TraceHeader& header = prepared.trace().header;
    std::string text = fmt::format("{}{}: {}, capacities in steps of {}\n", name,
                                   header.device.empty() ? "" : fmt::format(" ({})", printable(header.device)),
                                   count_of(prepared.summary.events, "event"), exact_size(search.step));
    if (header.baseline > 0_B) {
        text += fmt::format("They include the {} that was live before the recording began.\n",
                            format_size(header.baseline));
    }
    text += '\n' + fit_table(prepared, fits, paint);
    for (const Fit& fit : fits) {
        text += '\n' + paragraph(fmt::format("{} {}", printable(fit.strategy.as_written()),
                                             fit.capacity && fit.report ? answer_text(fit, *fit.capacity, *fit.report)
                                                                        : no_fit_text(prepared, search, fit)));
    }
    if (const std::string caveat = prepared.what_if_caveat(); !caveat.empty()) {
        text += '\n' + paragraph("This may be too low: " + caveat + '.');
    }
    return text + '\n' +
           paint(Tone::Faint, "A GPU needs room beyond this for what the trace lacks, such as the driver's context.") +
           '\n';
}

} // namespace allocsim
