#include "tests/benchmarks/cases.hpp"
#include "tests/support/memory_source.hpp"
#include "traces/formats/atb/atb.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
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

void read_whole(std::string_view bytes, LoadedTrace (*reader)(Input&)) {
    Input input = test::input_from(bytes);
    if (reader(input).trace.events.size() != churn().events.size()) {
        throw std::logic_error("the reader lost events");
    }
}

} // namespace

std::vector<Case> reading_cases() {
    const auto jsonl = std::make_shared<StringOutput>();
    const auto atb = std::make_shared<StringOutput>();
    write_jsonl(churn(), *jsonl, {});
    write_atb(churn(), *atb);
    return {{kNlohmann, [=] { parse_lines_with_nlohmann(jsonl->text); }},
            {"read/jsonl", [=] { read_whole(jsonl->text, read_jsonl); }, kNlohmann, 1.0 / 8},
            {"read/atb", [=] { read_whole(atb->text, read_atb); }, kNlohmann}};
}

} // namespace allocsim::bench
