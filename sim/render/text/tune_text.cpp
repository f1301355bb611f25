#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "sim/render/tune.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

constexpr std::size_t kMostTradeoffsShown = 6;

std::string relative_change(Bytes base, Bytes size) {
    return size == base ? "same"
                        : (size > base ? "+" : "-") + percent(ratio(std::max(size, base) - std::min(size, base), base));
}

std::string search_summary(const StrategyChoice& fixed, const Tuning& tuning) {
    if (tuning.tried == 0) {
        return "";
    }
    const std::string name = printable(fixed.as_written());
    if (tuning.varied.empty()) {
        return paragraph(name + " leaves no parameter to vary.");
    }
    return paragraph(fmt::format("Tried {} of {}, for {}. Varied {}: {}.", count_of(tuning.tried, "setting"), name,
                                 tuning.aim == Aim::Footprint ? "the least footprint" : "no failure in the least time",
                                 tuning.is_exhaustive ? "in every combination" : "one at a time",
                                 printable(fmt::format("{}", fmt::join(tuning.varied, ", ")))));
}

/// Of a long front, both ends and an even choice between them.
std::string front_table(std::span<const TuningCase> cases, const Tuning& tuning, Paint paint) {
    const Expense before = tuning.baseline_expense();
    const bool serves = tuning.baseline_serves();
    const auto has_stalls = [](const TunedCase& one) {
        return one.baseline.metrics.stalls + one.best.metrics.stalls > 0;
    };
    Table table("<>>><");
    table.add({"", cases.size() > 1 ? "footprints" : "footprint", serves ? "change" : "",
               std::ranges::any_of(tuning.cases, has_stalls) ? "driver and stalls" : "driver time", "setting"},
              Tone::Strong);
    table.add({"baseline", serves ? format_size(before.footprint) : "fails", "",
               serves ? format_duration(before.time) : "",
               printable(cases.front().baseline.as_written()) +
                   (cases.front().is_recorded && cases.front().trace().header.start ? " (as recorded, cold)" : "")},
              serves ? Tone::Plain : Tone::Bad);
    const std::size_t shown = std::min(tuning.front.size(), kMostTradeoffsShown);
    for (std::size_t row = 0; row < shown; ++row) {
        const Tradeoff& one = tuning.front[row == 0 ? 0 : row * (tuning.front.size() - 1) / (shown - 1)];
        if (row > 0 && serves && (one.expense == before || before.beats(one.expense))) {
            continue;
        }
        const char* other = tuning.aim == Aim::Footprint ? "quicker" : "smaller";
        table.add({row == 0 ? "best" : other, format_size(one.expense.footprint),
                   serves ? relative_change(before.footprint, one.expense.footprint) : "",
                   format_duration(one.expense.time), printable(one.strategy.as_written())},
                  row == 0 ? Tone::Good : Tone::Plain);
    }
    return table.render(paint);
}

std::string traces_table(std::span<const TuningCase> cases, const Tuning& tuning, Paint paint) {
    Table table("<>>>");
    table.add({"trace", "baseline", "best", "change"}, Tone::Strong);
    for (std::size_t index = 0; index < cases.size(); ++index) {
        const Metrics& before = tuning.cases[index].baseline.metrics;
        const Bytes after = tuning.cases[index].best.metrics.peak_footprint;
        const bool serves = before.failed_requests() == 0;
        table.add({cases[index].name, serves ? format_size(before.peak_footprint) : "fails", format_size(after),
                   serves ? relative_change(before.peak_footprint, after) : ""});
    }
    return table.render(paint);
}

std::string no_help_text(std::span<const TuningCase> cases, const Tuning& tuning) {
    if (const auto one = std::ranges::find_if(cases, &TuningCase::is_hopeless); one != cases.end()) {
        return fmt::format(
            "No setting would help, and no allocator could serve {}: its requests alone need {} more than "
            "the capacity. Keep less memory live, or use a larger GPU.",
            one->name, format_size(one->prepared->summary.peak_requested - one->options.device.capacity));
    }
    for (const TunedCase& one : tuning.cases) {
        if (const std::optional<FirstRejected>& rejected = one.baseline.metrics.first_rejected) {
            return fmt::format(
                "No setting that was tried serves every request. The baseline rejects the one at event {} "
                "for its size or alignment.",
                rejected->event);
        }
        if (one.baseline.violation_count() > 0) {
            return "No setting that was tried serves every request safely. allocsim replay shows the violations.";
        }
    }
    return "No setting that was tried serves every request. allocsim fit finds the capacity that one needs, and "
           "allocsim compare tries other allocators.";
}

std::string time_change(Nanos before, Nanos after) {
    return after == before
               ? "the same time"
               : fmt::format("{} {} time", format_duration(std::max(before, after) - std::min(before, after)),
                             after > before ? "more" : "less");
}

std::string gain_text(std::span<const TuningCase> cases, const Tuning& tuning) {
    const Expense before = tuning.baseline_expense();
    const Expense after = tuning.front.front().expense;
    if (!tuning.baseline_serves()) {
        return "The baseline fails, and the best setting serves every request.";
    }
    if (!tuning.improves()) {
        if (tuning.keeps_baseline()) {
            return "Nothing that was tried beats the baseline, so keep it.";
        }
        return cases.size() > 1 ? "No one setting that was tried beats the traces' own baselines."
                                : "Nothing that was tried beats the baseline, which the fixed parameters rule out.";
    }
    if (tuning.aim == Aim::Time || after.footprint == before.footprint) {
        return fmt::format("The baseline serves every request too. The best setting takes {}.",
                           time_change(before.time, after.time));
    }
    const Bytes saved = before.footprint - after.footprint;
    Nanos duration;
    for (const TuningCase& one : cases) {
        duration = saturating_add(duration, one.prepared->summary.duration);
    }
    std::string text = fmt::format("The best setting saves {} ({}) and takes {}{}.", format_size(saved),
                                   percent(ratio(saved, before.footprint)), time_change(before.time, after.time),
                                   after.time > before.time && duration > Nanos{}
                                       ? fmt::format(", in {} of trace", format_duration(duration))
                                       : "");
    if (const StrategyInfo& info = cases.front().fixed.info();
        info.breaks_ties_by_address && Uint128{raw(saved)} * 100 < Uint128{raw(before.footprint)} * kDoubtfulPercent) {
        text += fmt::format(
            " So small a gain may not be real: {} breaks ties by address, and a GPU's addresses differ.", info.models);
    }
    return text;
}

/// Those that concern no one trace.
std::vector<std::string> general_cautions(std::span<const TuningCase> cases, const Tuning& tuning) {
    std::vector<std::string> notes;
    if (tuning.is_narrow) {
        notes.push_back(
            fmt::format("It fits narrowly, and may not on a GPU: it fails with {}% less capacity.", kDoubtfulPercent));
    }
    const StrategyChoice& fixed = cases.front().fixed;
    const Advice* advice = fixed.info().advice;
    if (advice == nullptr || tuning.front.empty()) {
        return notes;
    }
    if (const std::string_view key = advice->risky_addition(fixed);
        !key.empty() && std::ranges::count(tuning.varied, key) == 0) {
        notes.push_back(fmt::format("{} was not tried, since {}; --all-keys tries it.", key, advice->risk));
    }
    return notes;
}

std::vector<std::string> cautions(std::span<const TuningCase> cases, const Tuning& tuning) {
    std::vector<std::string> notes = general_cautions(cases, tuning);
    for (std::size_t index = 0; index < cases.size(); ++index) {
        const TuningCase& one = cases[index];
        const TunedCase& tuned = tuning.cases[index];
        const auto note = [&](const std::string& text) {
            notes.push_back(cases.size() > 1 ? one.name + ": " + text : text);
        };
        if (!tuning.front.empty() && tuned.best.violation_count() > 0) {
            note(fmt::format("The verifier finds {} under it, so it is not safe.",
                             count_of(tuned.best.violation_count(), "violation")));
        }
        if (const HiddenSize& hidden = tuned.best.strategy.info().hidden_size;
            !tuning.front.empty() && tuned.best.strategy.names(hidden.key)) {
            note(fmt::format("{}. To replay it, give its whole setting to -s.", hidden.proviso));
        }
        if (tuned.unreproduced_failure) {
            note(tuned.unreproduced_failure == OomCause::Limit
                     ? "The recording failed at a ceiling, such as a memory fraction, that these runs lack. Raise it, "
                       "or "
                       "give it as --capacity."
                     : "Started cold, the recorded settings do not fail: what was cached earlier caused the failure.");
        }
        if (one.prepared->misses_full_device(one.options.device.capacity)) {
            note("The recorded GPU ran full and these runs never do, so give --capacity to judge the settings.");
        }
        if (const std::string caveat = one.prepared->what_if_caveat(); !caveat.empty()) {
            note("These figures may be too low: " + caveat + '.');
        }
        const StrategyChoice& first = tuning.cases.front().best.strategy;
        if (!tuning.front.empty() && first.info().advice != nullptr &&
            setting_line(tuned.best.strategy) != setting_line(first)) {
            note("With what it keeps from its recording, its line is " + setting_line(tuned.best.strategy));
        }
    }
    return notes;
}

} // namespace

std::string tune_text(const TuneResult& result, Paint paint) {
    const auto& [experiments, cases, tuning] = result;
    std::string text;
    for (const TuningCase& one : cases) {
        text += headline(one.name, *one.prepared, one.options.device.capacity);
    }
    text += search_summary(cases.front().fixed, tuning) + '\n';
    if (tuning.front.empty()) {
        text += paragraph(no_help_text(cases, tuning));
    } else {
        text += front_table(cases, tuning, paint) + '\n';
        text += cases.size() > 1 ? traces_table(cases, tuning, paint) + '\n' : "";
        text += paragraph(gain_text(cases, tuning));
    }
    for (const std::string& note : cautions(cases, tuning)) {
        text += paragraph(note);
    }
    if (tuning.front.empty()) {
        return text;
    }
    const StrategyChoice& winner = tuning.cases.front().best.strategy;
    return text + '\n' + setting_line(winner) + '\n';
}

} // namespace allocsim
