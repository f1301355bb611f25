#include "tests/benchmarks/cases.hpp"
#include "tests/support/memory_source.hpp"
#include "traces/formats/registry.hpp"
#include "traces/io/string_output.hpp"

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

namespace allocsim::bench {
namespace {

constexpr const char* kNlohmann = "read/nlohmann";

/// Only parses: it builds no trace and pairs no ids, as the real reader must.
void parse_lines_with_nlohmann(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        nlohmann::json event = nlohmann::json::parse(line);
        benchmark::DoNotOptimize(event);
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
    return {{kNlohmann, [=] { parse_lines_with_nlohmann(jsonl->text); }},
            {"read/jsonl", [=] { read_whole(jsonl->text, "jsonl"); }, kNlohmann, 1.0 / 8},
            {"read/atb", [=] { read_whole(atb->text, "atb"); }, kNlohmann}};
}

} // namespace allocsim::bench
