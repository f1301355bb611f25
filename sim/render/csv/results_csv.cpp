#include "sim/render/sweep.hpp"

#include "sim/render/escape.hpp"

#include <fmt/format.h>

namespace allocsim {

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

} // namespace allocsim
