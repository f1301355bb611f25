#include "sim/render/text/results_text.hpp"

#include "sim/render/escape.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <set>

namespace allocsim::regress {
namespace {

void add_result_row(Table& table, const ResultRow& row) {
    const auto count = [](std::uint64_t value) { return value > 0 ? format_count(value) : "-"; };
    const std::string name = "  " + row.key.conditions();
    if (!row.has_run()) {
        table.add({name, "error"}, Tone::Bad);
        return;
    }
    const std::uint64_t violations = row.value(Metric::ViolationCount);
    table.add({name, format_size(Bytes{row.value(Metric::PeakFootprint)}), percent(row.efficiency()),
               count(row.failed_requests()), count(violations)},
              row.failed_requests() > 0 || violations > 0 ? Tone::Bad : Tone::Plain);
}

} // namespace

std::string results_text(const Results& results, Paint paint) {
    Table table("<>>>>");
    table.add({"", "footprint", "efficiency", "failed", "violations"}, Tone::Strong);
    std::uint64_t traces = 0;
    const ResultRow* previous = nullptr;
    for (const ResultRow& row : results.rows) {
        if (previous == nullptr || previous->key.trace != row.key.trace) {
            table.add({printable(row.key.trace)}, Tone::Strong);
            ++traces;
        }
        add_result_row(table, row);
        previous = &row;
    }
    const auto errors = static_cast<std::uint64_t>(std::ranges::count(results.rows, false, &ResultRow::has_run));
    return fmt::format("{}{}{} of {}{}.\n", results.rows.empty() ? "" : table.render(paint) + '\n',
                       results.shard ? "Shard " + results.shard->shard.text() + ": " : "",
                       count_of(results.rows.size(), "row"), count_of(traces, "trace"),
                       errors > 0 ? "; " + format_count(errors) + " could not run" : "");
}

std::string results_csv(const Results& results) {
    std::string csv = "label,date,trace,strategy,capacity";
    for (const MetricInfo& info : kMetrics) {
        csv += fmt::format(",{}", info.key);
    }
    csv += ",rejected_empty,efficiency,digest,error\n";
    for (const ResultRow& row : results.rows) {
        const RowKey& key = row.key;
        csv += fmt::format("{},{},{},{},{}", csv_text(results.label), csv_text(results.date), csv_text(key.trace),
                           csv_text(key.strategy), key.capacity ? std::to_string(raw(*key.capacity)) : "");
        for (const std::uint64_t figure : row.figures) {
            csv += row.has_run() ? fmt::format(",{}", figure) : ",";
        }
        csv += row.has_run()
                   ? fmt::format(",{},{:.6f},{},\n", row.rejected_empty, row.efficiency(), csv_text(row.digest))
                   : fmt::format(",,,,{}\n", csv_text(row.error));
    }
    return csv;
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
        for (const std::string& warning : row.warnings) {
            add(row.key.trace + ": " + warning);
        }
    }
    return warnings;
}

} // namespace allocsim::regress
