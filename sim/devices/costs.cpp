#include "sim/devices/costs.hpp"

#include "traces/formats/header_line.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/io/input.hpp"
#include "traces/support/parameters.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 2> kCostKeys{"base_ns", "per_mib_ns"};

std::uint64_t whole_number(const std::string& key, const json& value) {
    if (!value.is_number_unsigned()) {
        throw InputError(key + " is not an integer of 0 or more; write digits only, without quotes");
    }
    return value.get<std::uint64_t>();
}

CallCost parse_cost(const std::string& call, const json& object) {
    if (!object.is_object()) {
        throw InputError(call + R"( is not an object; write it like {"base_ns": 25000, "per_mib_ns": 100})");
    }
    std::array<Nanos, kCostKeys.size()> values{};
    try {
        for (const auto& [key, value] : object.items()) {
            const std::size_t index = choose("key", key, kCostKeys);
            values.at(index) = Nanos{whole_number(key, value)};
        }
    } catch (const InputError& error) {
        throw InputError(call, error);
    }
    return {values[0], values[1]};
}

Costs parse_costs(std::string_view text) {
    json file;
    try {
        file = json::parse(text);
    } catch (const json::exception& error) {
        const std::string_view message = error.what();
        throw InputError("malformed JSON:" + printable(message.substr(message.find(']') + 1)));
    }
    if (!file.is_object() || file.value("format", json(kCostFormat)) != kCostFormat) {
        throw InputError(R"(this is not a cost file; write it like {"reserve": {"base_ns": 25000}})");
    }
    check_version("cost file", whole_number("version", file.value("version", json(kCostVersion))), kCostVersion);
    Costs costs;
    for (const auto& [key, value] : file.items()) {
        if (key != "format" && key != "version" && key != kProbeKey) {
            const std::size_t call = choose("driver call", key, kCallKindNames);
            costs.calls.at(call) = parse_cost(key, value);
        }
    }
    return costs;
}

} // namespace

Costs load_costs(const std::string& path) {
    try {
        return parse_costs(Input(open_source(path, {})).whole());
    } catch (const InputError& error) {
        throw InputError(input_name(path), error);
    }
}

} // namespace allocsim
