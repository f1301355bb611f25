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
     {"reserved_at_failure", &AllocatorFacts::reserved_at_failure},
     {"device_size", &AllocatorFacts::device_size},
     {"earlier_peak", &AllocatorFacts::earlier_peak}});

BlockContents parse_contents(const JsonValue& object) {
    BlockContents contents{std::string(object.at("tag").as_string()), std::string(object.at("device").as_string()), {}};
    for (const JsonValue& part : object.at("parts").as_list_of_objects()) {
        contents.parts.push_back({std::string(part.at("name").as_string()), Bytes{part.at("bytes").as_unsigned()},
                                  part.at("buffers").as_unsigned()});
    }
    return contents;
}

std::string format_contents(const BlockContents& contents) {
    std::vector<std::string> parts;
    parts.reserve(contents.parts.size());
    for (const auto& [name, bytes, buffers] : contents.parts) {
        parts.push_back(
            fmt::format(R"({{"name":{},"bytes":{},"buffers":{}}})", json_string(name), raw(bytes), buffers));
    }
    return fmt::format(R"({{"tag":{},"device":{},"parts":[{}]}})", json_string(contents.tag),
                       json_string(contents.device), fmt::join(parts, ","));
}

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
    facts.is_start_fitted = object.find("start_fitted") != nullptr && object.at("start_fitted").as_boolean();
    if (const JsonValue* program = object.find("program")) {
        facts.program = {std::string(program->at("name").as_string()), Bytes{program->at("heap_size").as_unsigned()},
                         std::max(Bytes{program->at("alignment").as_unsigned()}, 1_B)};
    }
    if (const JsonValue* contents = object.find("contents")) {
        for (const JsonValue& item : contents->as_list_of_objects()) {
            facts.contents.push_back(parse_contents(item));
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
    if (facts.is_start_fitted) {
        members.emplace_back(R"("start_fitted":true)");
    }
    if (const std::optional<ProgramFacts>& program = facts.program) {
        members.push_back(fmt::format(R"("program":{{"name":{},"heap_size":{},"alignment":{}}})",
                                      json_string(program->name), raw(program->heap_size), raw(program->alignment)));
    }
    std::vector<std::string> contents;
    std::ranges::transform(facts.contents, std::back_inserter(contents), format_contents);
    if (!contents.empty()) {
        members.push_back(fmt::format(R"("contents":[{}])", fmt::join(contents, ",")));
    }
    return fmt::format("{{{}}}", fmt::join(members, ","));
}

} // namespace allocsim
