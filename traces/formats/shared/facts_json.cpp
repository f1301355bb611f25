#include "traces/formats/shared/facts_json.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

constexpr auto kFactSizes = std::to_array<std::pair<std::string_view, std::optional<Bytes> AllocatorFacts::*>>(
    {{"first_capacity", &AllocatorFacts::first_capacity},
     {"peak_reserved", &AllocatorFacts::peak_reserved},
     {"reserved_at_failure", &AllocatorFacts::reserved_at_failure}});

} // namespace

AllocatorFacts parse_facts(const JsonValue& object) {
    AllocatorFacts facts;
    if (const JsonValue* settings = object.find("other_settings")) {
        facts.other_settings = settings->as_string();
    }
    for (const auto& [key, member] : kFactSizes) {
        if (const JsonValue* size = object.find(key)) {
            facts.*member = Bytes{size->as_unsigned()};
        }
    }
    if (const JsonValue* pools = object.find("pools")) {
        for (const JsonValue& pool : pools->as_list_of_objects()) {
            const auto has = [&](std::string_view key) {
                return pool.find(key) != nullptr && pool.at(key).as_boolean();
            };
            facts.pools.push_back({minified(pool.at("pool")), {has("captured"), has("own_allocator")}});
        }
    }
    return facts;
}

std::string format_facts(const AllocatorFacts& facts) {
    std::vector<std::string> members;
    if (!facts.other_settings.empty()) {
        members.push_back(R"("other_settings":)" + json_string(facts.other_settings));
    }
    for (const auto& [key, member] : kFactSizes) {
        if (const std::optional<Bytes>& size = facts.*member) {
            members.push_back(fmt::format(R"("{}":{})", key, raw(*size)));
        }
    }
    std::vector<std::string> pools;
    pools.reserve(facts.pools.size());
    for (const auto& [pool, traits] : facts.pools) {
        pools.push_back(fmt::format(R"({{"pool":{},"captured":{},"own_allocator":{}}})", pool, traits.is_captured,
                                    traits.has_own_allocator));
    }
    if (!pools.empty()) {
        members.push_back(fmt::format(R"("pools":[{}])", fmt::join(pools, ",")));
    }
    return fmt::format("{{{}}}", fmt::join(members, ","));
}

} // namespace allocsim
