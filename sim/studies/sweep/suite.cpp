#include "sim/studies/sweep/suite.hpp"

#include "sim/engine/devices/capacity.hpp"
#include "sim/studies/sweep/glob.hpp"
#include "strategies/plugin/loader.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"
#include "traces/io/json/json_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

namespace allocsim {
namespace {

constexpr std::string_view kSuiteFormat = "allocsim-suite";
constexpr std::uint64_t kSuiteVersion = 1;
constexpr auto kSuiteKeys = std::to_array<std::string_view>(
    {"traces", "strategies", "capacities", "tolerances", "inclusive_upper", "comment", "format", "version"});
constexpr std::string_view kSuiteExample = R"({"traces": ["traces/*.jsonl"], "strategies": ["caching"]})";

const JsonValue& required_list(const JsonValue& root, std::string_view key) {
    const JsonValue* list = root.find(key);
    if (list == nullptr || list->type != JsonValue::Type::Array || list->extent == 1) {
        throw InputError(fmt::format("\"{}\" must be a list of one or more; a suite is like {}", key, kSuiteExample));
    }
    return *list;
}

std::vector<std::string> paths_named(const JsonValue& item, const std::string& own_path) {
    const std::string written(item.as_string());
    if (written.empty() || written.find('\0') != std::string::npos) {
        item.refuse("is no path; name a trace, or a glob such as traces/*.jsonl");
    }
    if (!is_glob(written)) {
        return {written};
    }
    std::vector<std::string> paths = expand_glob(written);
    std::erase_if(paths, [&](const std::string& path) {
        std::error_code missing;
        return std::filesystem::equivalent(path, own_path, missing);
    });
    if (paths.empty()) {
        throw InputError(fmt::format("traces: {} matches no file; paths start from the suite's folder, with / between "
                                     "their parts. Record the traces first, or mend the pattern",
                                     in_quotes(written)));
    }
    return paths;
}

std::vector<SuiteTrace> read_traces(const JsonValue& list, const std::string& own_path) {
    std::vector<SuiteTrace> traces;
    std::set<std::string> names;
    for (const JsonValue& item : list) {
        for (const std::string& path : paths_named(item, own_path)) {
            const std::string name = printable(std::filesystem::path(path).lexically_normal().string());
            if (names.insert(name).second) {
                // Here `-` is a file, and not standard input.
                traces.push_back({name, path == "-" ? "./-" : path});
            }
        }
    }
    return traces;
}

/// `choice` is true for all, or a list of some of the traces.
void choose_inclusive_upper(const JsonValue& choice, const std::string& own_path, std::vector<SuiteTrace>& traces) {
    if (choice.type != JsonValue::Type::Array) {
        const bool is_inclusive = choice.as_boolean();
        for (SuiteTrace& trace : traces) {
            trace.inclusive_upper = is_inclusive;
        }
        return;
    }
    for (const SuiteTrace& named : read_traces(choice, own_path)) {
        const auto trace = std::ranges::find(traces, named.name, &SuiteTrace::name);
        if (trace == traces.end()) {
            throw InputError("inclusive_upper: " + in_quotes(named.name) + " is not among the traces; add it there");
        }
        trace->inclusive_upper = true;
    }
}

std::vector<SuiteStrategy> read_strategies(const JsonValue& root) {
    if (root.find("strategies") == nullptr) {
        return {{std::string(kAsRecorded), std::nullopt}};
    }
    std::vector<SuiteStrategy> strategies;
    for (const JsonValue& item : required_list(root, "strategies")) {
        const std::string_view written = item.as_string();
        const std::size_t name_length = std::min(written.find(':'), written.size());
        const std::string spec = to_lower(written.substr(0, name_length)).append(written.substr(name_length));
        if (std::ranges::count(strategies, spec, &SuiteStrategy::name) == 0) {
            strategies.push_back({spec, spec == kAsRecorded ? std::nullopt : std::optional{at_place("strategies", [&] {
                                      return choose_strategy(spec);
                                  })}});
        }
    }
    return strategies;
}

std::vector<std::optional<Bytes>> read_capacities(const JsonValue* list) {
    if (list != nullptr && list->type != JsonValue::Type::Array) {
        list->refuse(R"(is not a list; write it like ["24GiB", "80GB"])");
    }
    if (list == nullptr || list->extent == 1) {
        return {std::nullopt};
    }
    std::vector<std::optional<Bytes>> capacities;
    for (const JsonValue& item : *list) {
        std::optional<Bytes> capacity;
        if (item.type != JsonValue::Type::Null) {
            capacity = at_place("capacities", [&] { return parse_device_size(quantity_text(item)); });
        }
        if (std::ranges::count(capacities, capacity) == 0) {
            capacities.push_back(capacity);
        }
    }
    return capacities;
}

void check_suite_keys(const JsonValue& root) {
    if (const JsonValue* format = root.find("format"); format != nullptr && folded(format->content) != kSuiteFormat) {
        format->refuse(fmt::format("is not a suite's; a suite is like {}", kSuiteExample));
    }
    if (const JsonValue* version = root.find("version")) {
        check_version("suite", version->as_unsigned(), kSuiteVersion);
    }
    refuse_repeated_keys(root);
    for (const JsonValue& member : root) {
        choose("key", member.key, kSuiteKeys);
    }
}

} // namespace

Suite read_suite(const JsonFile& file, const std::string& own_path) {
    return at_place(file.name(), [&] {
        const JsonValue& root = file.root();
        check_suite_keys(root);
        const JsonValue* tolerances = root.find("tolerances");
        Suite suite;
        suite.tolerances = tolerances != nullptr ? read_tolerances(*tolerances) : Tolerances{};
        suite.capacities = read_capacities(root.find("capacities"));
        suite.strategies = read_strategies(root);
        suite.traces = read_traces(required_list(root, "traces"), own_path);
        if (const JsonValue* choice = root.find("inclusive_upper")) {
            choose_inclusive_upper(*choice, own_path, suite.traces);
        }
        return suite;
    });
}

} // namespace allocsim
