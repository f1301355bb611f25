#include "sim/render/sweep.hpp"

#include "sim/render/escape.hpp"

#include <fmt/format.h>

namespace allocsim {

namespace {

std::string csv_line(const Results& results, const ResultRow& row) {
    const RowKey& key = row.key;
    std::string line =
        fmt::format("{},{},{},{},{}", csv_text(results.label), csv_text(results.date), csv_text(key.trace),
                    csv_text(key.strategy), key.capacity ? std::to_string(raw(*key.capacity)) : "");
    for (std::size_t metric = 0; metric < row.figures.size(); ++metric) {
        line += row.has_run() && !row.lacks.test(metric) ? fmt::format(",{}", row.figures.at(metric)) : ",";
    }
    return line + (row.has_run() ? fmt::format(",{},{:.6f},{},,{}\n", row.rejected_empty, row.efficiency(),
                                               csv_text(row.digest), csv_text(row.device))
                                 : fmt::format(",,,,{},\n", csv_text(row.error)));
}

} // namespace

std::string results_csv(const Results& results) {
    std::string csv = "label,date,trace,strategy,capacity";
    for (const MetricInfo& info : kMetrics) {
        csv += fmt::format(",{}", info.key);
    }
    csv += ",rejected_empty,efficiency,digest,error,device\n";
    for (const ResultRow& whole : results.rows) {
        for (const ResultRow* row : whole.gpus()) {
            csv += csv_line(results, *row);
        }
    }

    return csv;
}

} // namespace allocsim
