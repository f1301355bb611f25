#include "sim/render/tune.hpp"

#include "sim/render/text/failure_text.hpp"
#include "sim/render/text/limit_text.hpp"
#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "sim/render/text/tune_tables.hpp"
#include "sim/studies/fit/fit.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

std::string search_summary(const StrategyChoice& fixed, const Tuning& tuning) {
    constexpr std::array<std::string_view, kAimNames.size()> kAimWords{"the smallest GPU", "the least footprint",
                                                                       "no failure in the least time"};
    if (tuning.front.tried == 0) {
        return "";
    }
    const std::string name = printable(fixed.as_written());
    if (tuning.varied.empty()) {
        return paragraph(name + " leaves no parameter to vary.");
    }
    return paragraph(fmt::format("Tried {} of {}, for {}. Varied {}: {}.", count_of(tuning.front.tried, "setting"),
                                 name, kAimWords.at(raw(tuning.aim)),
                                 tuning.is_exhaustive ? "in every combination" : "one at a time",
                                 printable(fmt::format("{}", fmt::join(tuning.varied, ", ")))));
}

/// The first sentence, which carries the doubt.
std::string needs_text(const TuneResult& result) {
    const Tuning& tuning = result.tuning;
    if (!tuning.best_needs) {
        return "";
    }
    const std::string reason = why_at_least(result.experiments, *tuning.best_needs);
    std::string text = fmt::format("The {} needs {}{}", tuning.keeps_baseline() ? "baseline" : "best setting",
                                   reason.empty() ? "" : "at least ", format_size(*tuning.best_needs));
    if (!tuning.keeps_baseline() && tuning.baseline_needs) {
        text +=
            fmt::format(", and the baseline {}",
                        tuning.baseline_needs == tuning.best_needs ? "the same" : format_size(*tuning.baseline_needs));
    }
    return text + (reason.empty() ? ". " : ", since " + reason + ". ");
}

std::string no_help_text(const TuneResult& result) {
    if (const auto one = std::ranges::find_if(result.cases, &TuningCase::is_hopeless); one != result.cases.end()) {
        return fmt::format("No setting would help enough, and no allocator could serve {}: its requests alone need {} "
                           "more than the capacity.",
                           one->name, format_size(one->prepared->summary.peak_requested - one->capacity()));
    }
    for (const TunedCase& one : result.tuning.cases) {
        if (const std::optional<FirstRejected>& rejected = one.baseline.metrics.first_rejected) {
            return fmt::format("No setting that was tried serves every request. The baseline rejects the one at event "
                               "{} for its size or alignment.",
                               rejected->event);
        }
        if (one.baseline.violation_count() > 0) {
            return "No setting that was tried serves every request safely. allocsim replay shows the violations.";
        }
        if (was_refused(one)) {
            return "No setting that was tried is sure to need less.";
        }
    }
    return "No setting that was tried serves every request at that capacity.";
}

std::string time_change(Nanos before, Nanos after) {
    return after == before
               ? "the same time"
               : fmt::format("{} {} time", format_duration(std::max(before, after) - std::min(before, after)),
                             after > before ? "more" : "less");
}

std::string savings_text(const Tuning& tuning) {
    std::vector<std::string> savings;
    if (tuning.need_saved > 0_B) {
        savings.push_back(format_size(tuning.need_saved) + " of the GPU's size");
    }
    if (tuning.footprint_saved > 0_B) {
        savings.push_back(format_size(tuning.footprint_saved) +
                          (tuning.cases.size() > 1 ? " of the footprints together" : " of footprint"));
    }
    const bool has_spread =
        std::ranges::any_of(tuning.cases, [](const TunedCase& one) { return one.baseline.spread.has_value(); });
    return savings.empty() ? ""
                           : fmt::format("It saves {}{}. ", fmt::join(savings, " and "),
                                         has_spread ? ", from the baseline's luckiest run to its own unluckiest" : "");
}

std::string verdict_text(const TuneResult& result) {
    const Tuning& tuning = result.tuning;
    if (!tuning.best_needs || !tuning.best_serves()) {
        return savings_text(tuning) + no_help_text(result);
    }
    if (!tuning.improves) {
        if (tuning.keeps_baseline()) {
            return "Nothing that was tried beats the baseline, so keep it.";
        }
        return result.cases.size() > 1
                   ? "No one setting that was tried beats the traces' own baselines."
                   : "Nothing that was tried beats the baseline, which the fixed parameters rule out.";
    }
    if (!tuning.baseline_serves()) {
        return savings_text(tuning) + (std::ranges::any_of(tuning.cases, was_refused)
                                           ? ""
                                           : "The baseline fails, and the best setting serves every recorded request.");
    }
    return fmt::format("{}It takes {} in the driver, over the whole trace.", savings_text(tuning),
                       time_change(tuning.baseline.expense.time, tuning.front.settings.front().expense.time));
}

/// Those that concern no one trace.
std::vector<std::string> general_cautions(const StrategyChoice& fixed, const Tuning& tuning) {
    std::vector<std::string> notes;
    if (tuning.is_narrow) {
        notes.push_back(
            fmt::format("It fits narrowly, and may not on a GPU: it fails with {}% less capacity.", kNarrowPercent));
    }
    if (tuning.baseline_needs && tuning.best_needs > tuning.baseline_needs) {
        notes.emplace_back("It needs a larger GPU than the baseline; --aim fit finds a setting that does not.");
    }
    const Advice* advice = fixed.advice();
    if (advice == nullptr || tuning.front.tried == 0) {
        return notes;
    }
    if (const std::string_view key = advice->risky_addition(fixed);
        !key.empty() && std::ranges::count(tuning.varied, key) == 0) {
        notes.push_back(fmt::format("{} was not tried, since {}; --all-keys tries it.", key, advice->risk));
    }
    return notes;
}

std::vector<std::string> case_cautions(const TuningCase& one, const TunedCase& tuned, const Tuning& tuning) {
    const PreparedTrace& prepared = *one.prepared;
    std::vector<std::string> notes;
    if (!tuning.keeps_baseline() && tuned.best.violation_count() > 0) {
        notes.push_back(fmt::format("The verifier finds {} under it, so it is not safe.",
                                    count_of(tuned.best.violation_count(), "violation")));
    }
    if (const Bytes held = tuned.best.metrics.peak_footprint;
        tuned.best.traits.preallocates && !tuned.baseline.traits.preallocates &&
        raw(held) / 2 > raw(tuned.baseline.metrics.peak_footprint)) {
        notes.push_back(fmt::format("The best setting takes {} at the start, where the baseline grew to {}. If other "
                                    "programs need this GPU, give --capacity, or --aim footprint.",
                                    format_size(held), format_size(tuned.baseline.metrics.peak_footprint)));
    }
    if (const HiddenSize& hidden = tuned.best.strategy.info().hidden_size;
        tuning.has_advice() && tuned.best.strategy.names(hidden.key)) {
        notes.push_back(fmt::format("{}.", hidden.proviso));
    }
    if (tuned.death && tuned.death->metrics.fatal_oom) {
        const Oom& oom = *tuned.death->metrics.fatal_oom;
        notes.push_back(fmt::format("The recorded program died asking for {}. Cause: {}. {}", format_size(oom.size),
                                    kOomCauseNames.at(raw(oom.cause)), explain_cause(prepared, *tuned.death, oom)));
        if (prepared.trace().start_blocks > 0 && tuned.baseline.course != Course::Cold && !was_refused(tuned)) {
            notes.emplace_back("Started cold, the recorded settings do not fail either: what was cached earlier caused "
                               "the failure. So record from the start to be sure.");
        }
    }
    notes.push_back(foreign_cache_note(prepared, tuned.best));
    if (tuning.aim != Aim::Fit && prepared.misses_full_device(one.capacity())) {
        notes.emplace_back(
            "The recorded GPU ran full and these runs never do, so give --capacity to judge the settings.");
    }
    if (const std::string caveat = prepared.what_if_caveat(); !caveat.empty()) {
        notes.push_back("These figures may be too low: " + caveat + '.');
    }
    std::erase(notes, "");
    return notes;
}

} // namespace

std::string tune_text(const TuneResult& result, Paint paint) {
    const auto& [experiments, cases, tuning] = result;
    std::string text;
    for (const TuningCase& one : cases) {
        text += headline(one.name, *one.prepared, one.capacity());
    }
    if (experiments.devices.size() > cases.size()) {
        text += fmt::format("The answer was checked on the job's {} too.\n",
                            count_of(experiments.devices.size() - cases.size(), "other trace"));
    }
    if (const auto* blind = unknowable(experiments)) {
        return text + '\n' +
               paragraph((experiments.devices.size() > 1 ? blind->name + " held most. " : "") +
                         no_history_text("what a setting would do", blind->prepared));
    }
    if (result.shows_only_failures()) {
        return text + '\n' +
               paragraph(only_failure_text("what a setting would do", *cases.front().prepared) +
                         " allocsim fit gives the least limit that this moment needs.");
    }
    text += '\n' + paragraph(std::string(trim(needs_text(result) + verdict_text(result)))) + '\n';
    text += tune_tables(result, paint) + '\n' + search_summary(cases.front().fixed, tuning);
    for (const std::string& note : general_cautions(cases.front().fixed, tuning)) {
        text += paragraph(note);
    }
    const std::string line =
        setting_line(tuning.cases.front().best.strategy, cases.front().trace().header, tuning.allotment());
    for (std::size_t index = 0; index < cases.size(); ++index) {
        std::vector<std::string> notes = case_cautions(cases[index], tuning.cases[index], tuning);
        if (const std::string own =
                setting_line(tuning.cases[index].best.strategy, cases[index].trace().header, tuning.allotment());
            tuning.has_advice() && own != line) {
            notes.push_back("With what it keeps from its recording, its line is " + own);
        }
        for (const std::string& note : notes) {
            text += paragraph(cases.size() > 1 ? cases[index].name + ": " + note : note);
        }
    }
    const std::string limit = limit_text(tuning.cases.front().best.strategy, cases.front().trace().header, tuning.limit,
                                         tuning.best_needs.value_or(0_B));
    text += limit.empty() ? "" : paragraph(limit);
    return tuning.has_advice() ? text + '\n' + line + '\n' : text;
}

} // namespace allocsim
