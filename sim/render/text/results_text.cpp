#include "sim/render/sweep.hpp"

#include "sim/render/text/phrases.hpp"
#include "sim/render/text/table.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim {
namespace {

void add_result_row(Table& table, const ResultRow& row, bool names_device) {
    const auto count = [](std::uint64_t value) { return value > 0 ? format_count(value) : "-"; };
    const std::string name = "  " + row.key.conditions() + (names_device ? ", " + printable(row.device) : "");
    if (!row.has_run()) {
        table.add({name, "error"}, Tone::Bad);
        return;
    }
    const Bytes footprint{row.value(metric::kPeakFootprint)};
    const std::uint64_t violations = row.value(metric::kViolationCount);
    const std::uint64_t recorded = row.value(metric::kFailedInRecording);
    const std::uint64_t recorded_peak = row.value(metric::kRecordedPeak);
    table.add({name, row.spread ? format_range(row.spread->low, row.spread->high) : format_size(footprint),
               recorded_peak > 0 ? format_size(Bytes{recorded_peak}) : "-", percent(row.efficiency()),
               row.failed_requests() == 0 && recorded > 0 ? format_count(recorded) + " when recorded"
                                                          : count(row.failed_requests()),
               count(violations)},
              row.failed_requests() > 0 || recorded > 0 || violations > 0 ? Tone::Bad : Tone::Plain);
}

std::string suite_upper_note(const std::vector<std::string>& traces, std::string_view reading, std::string_view other) {
    if (traces.empty()) {
        return "";
    }
    const std::string more = traces.size() > 1 ? " and " + format_count(traces.size() - 1) + " more" : "";
    return fmt::format("'upper' was read as {} in {}{}. {}.\n", reading, traces.front(), more, other);
}

} // namespace

std::string results_text(const Results& results, Paint paint) {
    Table table("<>>>>>");
    table.add({"", "footprint", "recorded", "efficiency", "failed", "violations"}, Tone::Strong);
    std::uint64_t traces = 0;
    std::vector<std::string> exclusive;
    std::vector<std::string> inclusive;
    const ResultRow* previous = nullptr;
    for (const ResultRow& row : results.rows) {
        if (previous == nullptr || previous->key.trace != row.key.trace) {
            table.add({printable(row.key.trace)}, Tone::Strong);
            if (row.inclusive_upper) {
                (*row.inclusive_upper ? inclusive : exclusive).push_back(printable(row.key.trace));
            }
            ++traces;
        }
        add_result_row(table, row, !row.other_gpus.empty());
        for (const ResultRow& other : row.other_gpus) {
            add_result_row(table, other, true);
        }
        previous = &row;
    }
    const auto errors = static_cast<std::uint64_t>(std::ranges::count(results.rows, false, &ResultRow::has_run));
    return fmt::format("{}{}{} of {}{}.\n", results.rows.empty() ? "" : table.render(paint) + '\n',
                       results.shard ? "Shard " + results.shard->shard.text() + ": " : "",
                       count_of(results.rows.size(), "row"), count_of(traces, "trace"),
                       errors > 0 ? "; " + format_count(errors) + " could not run" : "") +
           suite_upper_note(exclusive, "exclusive", R"(If it is inclusive, put "inclusive_upper": true in the suite)") +
           suite_upper_note(inclusive, "inclusive", R"(Without the suite's "inclusive_upper" it is exclusive)");
}

std::vector<std::string> results_warnings(const Results& results) {
    std::vector<std::string> warnings;
    std::set<std::string> seen;
    const auto add = [&](const std::string& warning) {
        if (seen.insert(warning).second) {
            warnings.push_back(printable(warning));
        }
    };
    for (const ResultRow& row : results.rows) {
        if (!row.has_run()) {
            // A reader's error names its trace, and is the same for all of that trace's rows.
            add(row.error.starts_with(row.key.trace + ':') ? row.error : row.key.name() + ": " + row.error);
        }
        for (const ResultRow* gpu : row.gpus()) {
            for (const std::string& warning : gpu->warnings) {
                add(row.key.trace + (row.other_gpus.empty() ? "" : " (" + gpu->device + ")") + ": " + warning);
            }
        }
    }
    return warnings;
}

} // namespace allocsim
