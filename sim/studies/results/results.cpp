#include "sim/studies/results/results.hpp"

#include "sim/analysis/findings.hpp"
#include "sim/render/json/json_parts.hpp"
#include "sim/studies/results/dates.hpp"
#include "sim/studies/shared/json_file.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace allocsim::regress {
namespace {

constexpr std::string_view kResultsFormat = "allocsim-results";
constexpr std::uint64_t kResultsVersion = 1;

/// `driver.maps` is `maps` in `driver`; a key without a dot has no object.
std::pair<std::string, std::string> split_key(std::string_view key) {
    const std::size_t dot = key.find('.');
    return {std::string(dot == std::string_view::npos ? "" : key.substr(0, dot)), std::string(key.substr(dot + 1))};
}

Json incident_json(const std::optional<Incident>& incident, const char* what) {
    return incident ? Json{{"event", incident->event}, {what, incident->what}} : Json();
}

Json row_json(const ResultRow& row) {
    Json json;
    json["trace"] = row.key.trace;
    json["strategy"] = row.key.strategy;
    json["capacity"] = row.key.capacity ? Json(raw(*row.key.capacity)) : Json();
    json["error"] = text_or_null(row.error);
    if (row.has_run()) {
        for (const MetricInfo& info : kMetrics) {
            const auto [object, key] = split_key(info.key);
            (object.empty() ? json : json[object])[key] = row.figures.at(raw(info.metric));
        }
        json["efficiency"] = row.efficiency();
        json["rejected_empty"] = row.rejected_empty;
        json["first_oom"] = incident_json(row.first_oom, "cause");
        json["first_violation"] = incident_json(row.first_violation, "kind");
        json["events"] = row.events;
        json["may_be_too_low"] = row.may_be_too_low;
        json["warnings"] = row.warnings;
        json["digest"] = row.digest;
    }
    json["spelled_out"] = row.spelled_out;
    return json;
}

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::optional<Incident> read_incident(const JsonValue* object, std::string_view what) {
    if (object == nullptr) {
        return std::nullopt;
    }
    return Incident{object->at("event").as_unsigned(), std::string(object->at(what).as_string())};
}

ResultRow read_row(const JsonValue& json) {
    ResultRow row{{std::string(json.at("trace").as_string()), std::string(json.at("strategy").as_string())},
                  optional_text(json, "spelled_out"),
                  optional_text(json, "error")};
    if (const JsonValue* capacity = json.find("capacity")) {
        row.key.capacity = Bytes{capacity->as_unsigned()};
    }
    if (!row.has_run()) {
        return row;
    }
    for (const MetricInfo& info : kMetrics) {
        const auto [object, key] = split_key(info.key);
        if (info.metric < Metric::FailedInRecording || json.find(key) != nullptr) {
            row.figures.at(raw(info.metric)) = (object.empty() ? json : json.at(object)).at(key).as_unsigned();
        }
    }
    row.rejected_empty = json.at("rejected_empty").as_unsigned();
    if (row.rejected_empty > row.figures.at(raw(Metric::Rejected))) {
        json.at("rejected_empty").refuse("is more than \"rejected\"; sweep again");
    }
    row.first_oom = read_incident(json.find("first_oom"), "cause");
    row.first_violation = read_incident(json.find("first_violation"), "kind");
    row.events = json.at("events").as_unsigned();
    row.may_be_too_low = json.at("may_be_too_low").as_boolean();
    for (const JsonValue& warning : json.at("warnings")) {
        row.warnings.emplace_back(warning.as_string());
    }
    row.digest = json.at("digest").as_string();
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
std::string exact_size(Bytes size) {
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
    return printable(strategy) + (capacity ? " at " + exact_size(*capacity) : "");
}

std::string RowKey::name() const { return printable(trace) + ", " + conditions(); }

double ResultRow::efficiency() const {
    return ratio(Bytes{value(Metric::PeakRequested)}, Bytes{value(Metric::PeakFootprint)});
}

std::string results_json(const Results& results) {
    Json head;
    head["format"] = kResultsFormat;
    head["version"] = kResultsVersion;
    head["schema"] = kSchema;
    head["label"] = text_or_null(results.label);
    head["date"] = text_or_null(results.date);
    head["tolerances"] = Json::object();
    for (const auto& [metric, tolerance] : results.tolerances) {
        head["tolerances"][std::string(info_of(metric).key)] =
            tolerance.is_percent ? Json(tolerance.text()) : Json(tolerance.amount);
    }
    if (results.shard) {
        head["shard"] = results.shard->json();
    }
    // A row is one line, so that the changes to a committed baseline are easy to review.
    std::string text = "{\n";
    for (const auto& [key, value] : head.items()) {
        text += fmt::format("  \"{}\": {},\n", key, one_line(value));
    }
    text += "  \"results\": [";
    for (const ResultRow& row : results.rows) {
        text += fmt::format("{}\n    {}", &row == results.rows.data() ? "" : ",", one_line(row_json(row)));
    }
    return text + "\n  ]\n}\n";
}

bool holds_results(const JsonFile& file) {
    const JsonValue* format = file.root().find("format");
    return format != nullptr && format->content == kResultsFormat;
}

Results read_results(const JsonFile& file) {
    if (!holds_results(file)) {
        throw InputError(file.name() +
                         ": these are not the results of a sweep; make them with allocsim sweep SUITE -o");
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

} // namespace allocsim::regress
