#include "tests/benchmarks/cases.hpp"
#include "tests/support/formats.hpp"
#include "tests/support/memory_source.hpp"
#include "traces/io/json/plain_json.hpp"
#include "traces/io/output.hpp"

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

namespace allocsim::bench {
namespace {

constexpr const char* kNlohmann = "read/nlohmann";
constexpr const char* kIterateMany = "parse/iterate_many";

/// Only parses: it builds no trace and pairs no ids, as the real reader must.
void parse_lines_with_nlohmann(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        nlohmann::json event = nlohmann::json::parse(line);
        benchmark::DoNotOptimize(event);
        text.remove_prefix(line.size() + 1);
    }
}

/// Fills no more than the shortcut does, and in batches that stay in the cache, which is simdjson's fastest.
void parse_lines_with_iterate_many(const simdjson::padded_string& text) {
    simdjson::ondemand::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
    parser.threaded = false; // A sweep needs the other cores.
#endif
    std::array<JsonValue, 64> values;
    simdjson::ondemand::document_stream lines = parser.iterate_many(text, std::size_t{64} << 10U);
    for (auto line : lines) {
        std::size_t count = 0;
        for (simdjson::ondemand::field field : line.get_object()) {
            JsonValue& value = values.at(count++);
            value.key = field.unescaped_key();
            value.source = field.value().raw_json_token();
            if (value.source.starts_with('"')) {
                value.content = field.value().get_string();
            } else {
                value.number = field.value().get_uint64();
            }
        }
        benchmark::DoNotOptimize(values);
    }
}

void parse_lines_with_shortcut(std::string_view text) {
    PlainJsonParser parser;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        if (parser.parse(line) == nullptr) {
            throw std::logic_error("the shortcut declined a line");
        }
        text.remove_prefix(line.size() + 1);
    }
}

void read_whole(std::string_view bytes, std::string_view format) {
    Input input = test::input_from(bytes);
    if (format_named(format).read(input, {}).traces[0].trace.events.size() != churn().events.size()) {
        throw std::logic_error("the reader lost events");
    }
}

} // namespace

std::vector<Case> reading_cases() {
    const auto jsonl = std::make_shared<StringOutput>();
    const auto atb = std::make_shared<StringOutput>();
    format_named("jsonl").write(churn(), *jsonl, {});
    format_named("atb").write(churn(), *atb, {});
    const auto padded = std::make_shared<simdjson::padded_string>(jsonl->text);
    return {{kNlohmann, [=] { parse_lines_with_nlohmann(jsonl->text); }},
            {"read/jsonl", [=] { read_whole(jsonl->text, "jsonl"); }, kNlohmann, 1.0 / 8},
            {"read/atb", [=] { read_whole(atb->text, "atb"); }, kNlohmann},
            {kIterateMany, [=] { parse_lines_with_iterate_many(*padded); }, kNlohmann},
            {"parse/shortcut", [=] { parse_lines_with_shortcut(*padded); }, kIterateMany, 0.75}};
}

} // namespace allocsim::bench
