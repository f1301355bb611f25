#include "sim/studies/shared/cost_file.hpp"

#include "traces/base/parameters.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/shared/header_line.hpp"
#include "traces/io/json/json_file.hpp"

namespace allocsim {
namespace {

constexpr std::array<std::string_view, 2> kCostKeys{"base_ns", "per_mib_ns"};

CallCost parse_cost(const JsonValue& object) {
    if (object.type != JsonValue::Type::Object) {
        object.refuse(R"(is not an object; write it like {"base_ns": 25000, "per_mib_ns": 100})");
    }
    std::array<Nanos, kCostKeys.size()> values{};
    try {
        for (const JsonValue& member : object) {
            const std::size_t index = choose("key", member.key, kCostKeys);
            if (member.is_negative()) {
                throw InputError(std::string(member.key) +
                                 " is not an integer of 0 or more; no call takes less than no time");
            }
            values.at(index) = Nanos{member.magnitude()};
        }
    } catch (const InputError& error) {
        throw InputError(object.key, error);
    }
    return {values[0], values[1]};
}

Costs parse_costs(const JsonValue& root) {
    if (const JsonValue* format = root.find("format"); format != nullptr && folded(format->content) != kCostFormat) {
        throw InputError(R"(this is not a cost file; write it like {"reserve": {"base_ns": 25000}})");
    }
    if (const JsonValue* version = root.find("version")) {
        check_version("cost file", version->as_unsigned(), kCostVersion);
    }
    Costs costs;
    for (const JsonValue& member : root) {
        if (member.key != "format" && member.key != "version" && member.key != kProbeKey) {
            const std::size_t call = choose("driver call", member.key, kCallKindNames);
            costs.calls.at(call) = parse_cost(member);
        }
    }
    return costs;
}

} // namespace

Costs load_costs(const std::string& path) {
    const JsonFile file(path);
    return at_place(file.name(), [&] { return parse_costs(file.root()); });
}

} // namespace allocsim
