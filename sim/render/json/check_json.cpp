#include "sim/render/check.hpp"

#include "sim/render/json/json_parts.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

Json side_json(const ResultRow* row) {
    if (row == nullptr) {
        return {};
    }
    Json json;
    json["error"] = text_or_null(row->error);
    for (const MetricInfo& info : kMetrics) {
        if (info.judged == Judged::Always && row->has_run() && !row->lacks.test(raw(metric_of(info)))) {
            json[std::string(info.key)] = row->value(metric_of(info));
        }
    }
    return json;
}

Json judgement_json(const Judgement& row) {
    Json json = row_key_json(row.key());
    json["status"] = kStandingNames.at(raw(row.standing));
    json["regression"] = is_regression(row.standing);
    json["old"] = side_json(row.before);
    json["new"] = side_json(row.after);
    json["reasons"] = reasons_for(row);
    json["changes"] = Json::array();
    for (const Change& change : row.changes) {
        json["changes"].push_back({{"metric", info_of(change.metric).key},
                                   {"old", change.before},
                                   {"new", change.after},
                                   {"tolerance", change.allowance},
                                   {"regression", change.is_worse()}});
        if (!row.after->other_gpus.empty()) {
            json["changes"].back()["device"] = change.new_gpu->device;
        }
    }
    return json;
}

} // namespace

std::string check_json(const Check& check) {
    return dump({{"schema", kSchema},
                 {"passed", check.passes()},
                 {"updated", check.is_accepted},
                 {"regressions", check.regressions()},
                 {"label", text_or_null(check.current->label)},
                 {"baseline_label", text_or_null(check.baseline->label)},
                 {"results", list_of(check.rows, judgement_json)}});
}

std::string benchmark_json(const Results& results) {
    Json list = Json::array();
    for (const ResultRow& row : results.rows) {
        if (row.has_run()) {
            list.push_back({{"name", row.key.name()},
                            {"unit", "bytes"},
                            {"value", row.value(metric::kPeakFootprint)},
                            {"extra", fmt::format("efficiency {}, {}, {}", percent(row.efficiency()),
                                                  count_of(row.failed_requests(), "failed request"),
                                                  count_of(row.value(metric::kViolationCount), "violation"))}});
        }
    }
    return dump(list);
}

} // namespace allocsim
