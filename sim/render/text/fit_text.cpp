#include "sim/render/fit.hpp"
#include "sim/render/text/limit_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    if (misfit.cause == kRecordedCause) {
        return "the recording shows that it runs out of memory";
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
    } else if (fit.below->ceiling || fit.below->cause == kOomCauseNames.at(raw(OomCause::Refused))) {
        remedy = " Raise the strategy's own ceiling.";
    } else if (!is_multiple(search.ceiling, search.step)) {
        remedy = " --capacity itself is no multiple of the step, so a smaller --step may find a fit.";
    }
    return fmt::format("fits in none of the capacities tried. At the largest, {}, {}.{}",
                       capacity_text(fit.below->capacity), misfit_text(*fit.below), remedy);
}

std::string answer_text(const Fits& result, const Fit& fit, Bytes capacity, const Report& report) {
    const std::string reason = why_at_least(result.experiments, capacity);
    std::string text = reason.empty() ? fmt::format("fits in {}.", capacity_text(capacity))
                                      : fmt::format("needs at least {}, since {}.", capacity_text(capacity), reason);
    if (result.experiments.devices.size() > 1) {
        text += fmt::format(" That is for each GPU, and {} decides it.",
                            result.experiments.files > 1
                                ? result.experiments[fit.deciding].name
                                : printable(result.experiments[fit.deciding].trace().header.device));
    }
    if (report.spread && report.spread->runs > 1) {
        text += fmt::format(" All {} with different addresses serve every recorded request there.",
                            count_of(report.spread->runs, "run"));
    }
    const PreparedTrace& deciding = result.experiments[fit.deciding].prepared;
    if (const std::optional<Bytes> real = deciding.recorded.peak_reserved;
        real && *real < capacity && report.spread && !deciding.summary.fatal_request && deciding.own &&
        deciding.own->spelled_out() == fit.strategy.spelled_out()) {
        text += fmt::format(" The recording itself got by with {}, but other addresses need more.", format_size(*real));
    }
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

std::string gpu_text(const Fits& result, const Gpu& gpu, const Fit& fit, Bytes needs) {
    const bool is_sure = why_at_least(result.experiments, needs).empty();
    const std::string name = printable(fit.strategy.as_written());
    const std::string lead = fmt::format("{} needs {}{}, and a GPU of {} leaves it {} after an allowance of {} for the "
                                         "context and libraries (--allowance)",
                                         name, is_sure ? "" : "at least ", format_size(needs), format_size(gpu.size),
                                         format_size(gpu.usable()), format_size(gpu.allowance));
    if (gpu.usable() < needs) {
        return fmt::format("No: {}. It is short by {}.", lead,
                           format_size(saturating_add(needs, gpu.allowance) - gpu.size));
    }
    if (fit.fits_gpu != true) {
        return fmt::format("No: {}. That is more, but some run fails at just that size.", lead);
    }
    std::string text = fmt::format("Yes{}: {}. The margin is {}.", is_sure ? "" : ", for the recorded work", lead,
                                   format_size(gpu.usable() - needs));
    const PreparedTrace& prepared = result.experiments[fit.deciding].prepared;
    if (const std::optional<Bytes> had = prepared.trace().header.capacity;
        had && prepared.summary.fatal_request && *had < needs && !fit.limit) {
        text += fmt::format(" But the recorded program could get only {}, and died. If it ran on such a GPU, {} was "
                            "held outside the allocator.",
                            format_size(*had), format_size(gpu.size - *had));
    }
    return text;
}

std::string answers_text(const Fits& result, Paint paint) {
    std::string text;
    for (const Fit& fit : result.fits) {
        if (result.gpu && fit.capacity) {
            text += paint(fit.fits_gpu == true ? Tone::Good : Tone::Bad,
                          paragraph(gpu_text(result, *result.gpu, fit, *fit.capacity))) +
                    '\n';
        }
        text +=
            paragraph(fmt::format("{} {}", printable(fit.strategy.as_written()),
                                  fit.capacity && fit.report ? answer_text(result, fit, *fit.capacity, *fit.report)
                                                             : no_fit_text(result.prepared(), result.search, fit))) +
            '\n';
    }
    return text;
}

std::string job_name(const Experiments& experiments) {
    if (experiments.files > 1 || experiments.devices.size() > experiments.size()) {
        return fmt::format("{} in {}", count_of(experiments.devices.size(), "trace"),
                           count_of(experiments.files, "file"));
    }
    std::vector<std::string> devices;
    for (const auto& one : experiments) {
        devices.push_back(printable(one.trace().header.device));
    }
    const std::string& first = experiments.front().name;
    const std::string file = experiments.size() > 1 ? first.substr(0, first.rfind(" (" + devices.front())) : first;
    return devices.front().empty() ? file : fmt::format("{} ({})", file, fmt::join(devices, ", "));
}

/// For each strategy whose users set a limit, with its line last.
std::string lines_text(const Fits& result) {
    const TraceHeader& header = result.prepared().trace().header;
    std::string text;
    for (const Fit& fit : result.fits) {
        if (!fit.limit) {
            continue;
        }
        const std::string about = limit_text(fit.strategy, header, fit.limit, fit.capacity.value_or(0_B));
        text += about.empty() ? "" : '\n' + paragraph(about);
        text += has_line(fit.limit) ? '\n' + setting_line(fit.strategy, header, fit.limit->allotment()) + '\n' : "";
    }
    return text;
}

std::string fit_table(const PreparedTrace& prepared, std::span<const Fit> fits, Paint paint) {
    const Bytes least = least_capacity(prepared);
    Table table("<>>>>");
    table.add({"strategy", "capacity", "above bound", "driver time", "stalled"}, Tone::Strong);
    table.add({"lower bound", format_size(least)}, Tone::Faint);
    if (const std::optional<Bytes> real = prepared.recorded.peak_reserved) {
        table.add({"recorded peak", format_size(*real)}, Tone::Faint);
    }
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

std::string fit_text(const Fits& result, Paint paint) {
    const PreparedTrace& prepared = result.prepared();
    const TraceHeader& header = prepared.trace().header;
    std::size_t events = 0;
    for (const auto& one : result.experiments) {
        events += one.prepared.summary.events;
    }
    const bool has_all = result.experiments.size() == result.experiments.devices.size();
    std::string text = fmt::format("{}: {}capacities in steps of {}\n", job_name(result.experiments),
                                   has_all ? count_of(events, "event") + ", " : "", exact_size(result.search.step));

    if (const auto* blind = unknowable(result.experiments)) {
        return text + '\n' +
               paragraph((result.experiments.devices.size() > 1 ? blind->name + " held most. " : "") +
                         no_history_text("what the program needs", blind->prepared));
    }
    text += margin_note(header);
    if (header.baseline > 0_B) {
        text += fmt::format("They include the {} {}.\n", format_size(header.baseline),
                            header.facts.program ? "of the program's arguments, results and constants"
                                                 : "that was live before the recording began");
    }
    text += upper_note(header.inclusive_upper) + '\n' + answers_text(result, paint) +
            fit_table(prepared, result.fits, paint);
    if (const std::string caveat = prepared.what_if_caveat(); !caveat.empty()) {
        text += '\n' + paragraph("This may be too low: " + caveat + '.');
    }
    if (const std::string lines = lines_text(result); result.gpu || !lines.empty()) {
        return text + lines;
    }
    return text + '\n' +
           paint(Tone::Faint,
                 "A GPU needs room beyond this for its context and libraries; --gpu SIZE allows for that.") +
           '\n';
}

} // namespace allocsim
