#include "sim/render/text/tune_tables.hpp"

#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kMostTradeoffsShown = 6;

std::string footprint_range(std::span<const TunedCase> cases, Report TunedCase::* side) {
    Bytes low;
    Bytes high;
    for (const TunedCase& one : cases) {
        if (!(one.*side).serves()) {
            return "fails";
        }
        low = saturating_add(low, (one.*side).lowest_footprint());
        high = saturating_add(high, (one.*side).highest_footprint());
    }
    return format_range(low, high);
}

std::string needs_cell(std::optional<Bytes> needs) { return needs ? format_size(*needs) : "no fit"; }

/// Of a long front, both ends and an even choice between them.
std::string front_table(const TuneResult& result, Paint paint) {
    const Tuning& tuning = result.tuning;
    const std::size_t steps = result.steps();
    Table table("<>>>><");
    const auto add = [&](std::vector<std::string> cells, const Expense& expense, Nanos once, const std::string& setting,
                         Tone tone) {
        const Nanos repeated{raw(saturating_sub(expense.time, once)) / std::max<std::size_t>(steps, 1)};
        const bool has_times = cells.back() != "fails";
        cells.insert(cells.end(), {has_times ? format_duration(once) : "", has_times ? format_duration(repeated) : "",
                                   printable(setting)});
        table.add(std::move(cells), tone);
    };
    table.add({"", "needs", result.cases.size() > 1 ? "footprints" : "footprint", "time, once",
               steps > 0 ? "per step" : "repeated", "setting"},
              Tone::Strong);
    const TuningCase& first = result.cases.front();
    const bool are_alike = std::ranges::all_of(
        result.cases, [&](const TuningCase& one) { return one.baseline.as_written() == first.baseline.as_written(); });
    add({"baseline", needs_cell(tuning.baseline_needs), footprint_range(tuning.cases, &TunedCase::baseline)},
        tuning.baseline.expense, tuning.baseline.once,
        are_alike
            ? first.baseline.as_written() + (first.is_recorded && first.trace().header.start ? " (as recorded)" : "")
            : "each trace's own, which differ",
        tuning.baseline_serves() ? Tone::Plain : Tone::Bad);
    const std::vector<Tradeoff>& front = tuning.front.settings;
    const std::size_t shown = tuning.keeps_baseline() ? 0 : std::min(front.size(), kMostTradeoffsShown);
    for (std::size_t row = 0; row < shown; ++row) {
        const Tradeoff& one = front[row == 0 ? 0 : row * (front.size() - 1) / (shown - 1)];
        const std::string& setting = one.strategies.front().as_written();
        const bool is_quicker = one.expense.time < front.front().expense.time;
        const bool is_no_gain = tuning.baseline_serves() &&
                                (one.expense == tuning.baseline.expense || tuning.baseline.expense.beats(one.expense));
        if (row == 0) {
            add({"best", needs_cell(tuning.best_needs), footprint_range(tuning.cases, &TunedCase::best)}, one.expense,
                one.once, setting, Tone::Good);
        } else if (!is_no_gain && (is_quicker || tuning.aim == Aim::Time)) {
            add({is_quicker ? "quicker" : "smaller", "", format_size(one.expense.footprint)}, one.expense, one.once,
                setting, Tone::Plain);
        }
    }
    return table.render(paint);
}

std::string cases_table(const TuneResult& result, Paint paint) {
    Table table("<>>");
    table.add({"trace", "baseline", "best"}, Tone::Strong);
    for (std::size_t index = 0; index < result.cases.size(); ++index) {
        const auto tuned = std::span(result.tuning.cases).subspan(index, 1);
        table.add({result.cases[index].name, footprint_range(tuned, &TunedCase::baseline),
                   footprint_range(tuned, &TunedCase::best)});
    }
    return table.render(paint);
}

} // namespace

std::string tune_tables(const TuneResult& result, Paint paint) {
    return front_table(result, paint) + (result.cases.size() > 1 ? '\n' + cases_table(result, paint) : "");
}

} // namespace allocsim
