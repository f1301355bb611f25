#include "sim/studies/results/results.hpp"

#include "sim/studies/results/dates.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"
#include "traces/io/json/json_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace allocsim {
namespace {

std::optional<FirstFinding> read_first_finding(const JsonValue* object, std::string_view what) {
    if (object == nullptr) {
        return std::nullopt;
    }
    return FirstFinding{object->at("event").as_unsigned(), std::string(object->at(what).as_string())};
}

Figures read_figures(const JsonValue& json, std::bitset<kMetrics.size()>& lacks) {
    Figures figures{};
    for (const MetricInfo& info : kMetrics) {
        const JsonValue* object = info.object().empty() ? &json : json.find(info.object());
        if (metric_of(info) < metric::kFirstOptional || (object != nullptr && object->find(info.name()) != nullptr)) {
            figures.at(raw(metric_of(info))) =
                (object != nullptr ? *object : json.at(info.object())).at(info.name()).as_unsigned();
        } else {
            lacks.set(raw(metric_of(info)));
        }
    }
    return figures;
}

void read_additions(const JsonValue& json, ResultRow& row) {
    if (const JsonValue* spread = json.find("spread")) {
        row.spread = {spread->at("runs").as_unsigned(), spread->at("failed_runs").as_unsigned(),
                      Bytes{spread->at("low").as_unsigned()}, Bytes{spread->at("high").as_unsigned()}};
    }
    if (const JsonValue* usual = json.find("usual_run")) {
        row.usual_run = read_figures(*usual, row.lacks);
    }
    row.device = optional_text(json, "device");
    if (const JsonValue* requests = json.find("requests")) {
        row.requests = requests->as_unsigned();
        // It is null for a trace that does not show it.
        row.lacks.reset(raw(metric::kRecordedPeak));
    }
    row.is_cut_off = json.find("cut_off") != nullptr && json.at("cut_off").as_boolean();
    if (const JsonValue* steps = json.find("steps")) {
        row.steps = steps->as_unsigned();
    }
}

/// What a row, or one of its GPUs, says of its run.
void read_run(const JsonValue& json, ResultRow& row) {
    row.figures = read_figures(json, row.lacks);
    read_additions(json, row);

    row.rejected_empty = json.at("rejected_empty").as_unsigned();
    if (row.rejected_empty > row.figures.at(raw(metric::kRejected))) {
        json.at("rejected_empty").refuse("is more than \"rejected\"; sweep again");
    }
    row.first_oom = read_first_finding(json.find("first_oom"), "cause");
    row.first_violation = read_first_finding(json.find("first_violation"), "kind");
    row.events = json.at("events").as_unsigned();
    row.may_be_too_low = json.at("may_be_too_low").as_boolean();
    for (const JsonValue& warning : json.at("warnings")) {
        row.warnings.emplace_back(warning.as_string());
    }
    row.digest = json.at("digest").as_string();
    if (const JsonValue* upper = json.find("upper")) {
        row.inclusive_upper = upper->at("read_as").as_string() == "inclusive";
    }
}

ResultRow read_row(const JsonValue& json) {
    ResultRow row{{std::string(json.at("trace").as_string()), std::string(json.at("strategy").as_string())},
                  optional_text(json, "spelled_out"),
                  optional_text(json, "error")};
    if (const JsonValue* capacity = json.find("capacity")) {
        row.key.capacity = Bytes{capacity->as_unsigned()};
    }
    const ResultRow planned = row;
    if (row.has_run()) {
        read_run(json, row);
    }
    if (const JsonValue* others = row.has_run() ? json.find("other_gpus") : nullptr) {
        for (const JsonValue& other : others->as_list_of_objects()) {
            read_run(other, row.other_gpus.emplace_back(planned));
        }
    }
    return row;
}

Results read_results_object(const JsonValue& root) {
    check_version("results file", root.at("version").as_unsigned(), kResultsVersion);
    Results results{optional_text(root, "label"), optional_text(root, "date")};
    if (!results.date.empty()) {
        at_place("date", [&] { return parse_date(results.date); });
    }
    if (const JsonValue* tolerances = root.find("tolerances")) {
        results.tolerances = read_tolerances(*tolerances);
    }
    if (const JsonValue* shard = root.find("shard")) {
        results.shard = ShardStamp::read(*shard);
    }
    std::set<RowKey> keys;
    for (const JsonValue& json : root.at("results").as_list_of_objects()) {
        at_place(fmt::format("row {}", results.rows.size() + 1), [&] {
            if (const RowKey& key = results.rows.emplace_back(read_row(json)).key; !keys.insert(key).second) {
                throw InputError(key.name() + " stands twice; keep one");
            }
        });
    }
    return results;
}

/// Short where that loses nothing, so that two capacities never look alike.
std::string capacity_name(Bytes size) {
    for (const auto& [unit, name] : {std::pair{1_GiB, "GiB"}, std::pair{1_MiB, "MiB"}, std::pair{1_KiB, "KiB"}}) {
        if (is_multiple(size, unit) && (unit == 1_GiB || !is_multiple(size, Bytes{1'000'000'000}))) {
            return fmt::format("{}{}", raw(size) / raw(unit), name);
        }
    }
    for (const auto& [unit, name] : {std::pair{Bytes{1'000'000'000}, "GB"}, std::pair{Bytes{1'000'000}, "MB"}}) {
        if (is_multiple(size, unit)) {
            return fmt::format("{}{}", raw(size) / raw(unit), name);
        }
    }
    return fmt::format("{}B", raw(size));
}

} // namespace

std::string RowKey::conditions() const {
    return printable(strategy) + (capacity ? " at " + capacity_name(*capacity) : "");
}

std::string RowKey::name() const { return printable(trace) + ", " + conditions(); }

double ResultRow::efficiency() const {
    return ratio(Bytes{value(metric::kPeakRequested)}, Bytes{value(metric::kPeakFootprint)});
}

std::vector<const ResultRow*> ResultRow::gpus() const {
    std::vector<const ResultRow*> all{this};
    std::ranges::transform(other_gpus, std::back_inserter(all), [](const ResultRow& other) { return &other; });
    return all;
}

bool holds_results(const JsonFile& file) {
    const JsonValue* format = file.root().find("format");
    return format != nullptr && format->content == kResultsFormat;
}

Results read_results(const JsonFile& file) {
    if (!holds_results(file)) {
        throw Hinted<InputError>(file.name() + ": these are not the results of a sweep", Hint::MakeResults);
    }
    return at_place(file.name(), [&] { return read_results_object(file.root()); });
}

Results load_results(const std::string& path) {
    const JsonFile file(path);
    Results results = read_results(file);
    if (results.shard) {
        throw InputError(fmt::format("{}: this is only shard {} of a sweep; join the shards with allocsim merge first",
                                     file.name(), results.shard->shard.text()));
    }
    return results;
}

} // namespace allocsim
