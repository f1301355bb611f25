#include "tests/traces/support/tables.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/model/summary.hpp"
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

void check_table_figures(const std::string& path, const nlohmann::json& expected) {
    const LoadedTrace loaded = load_trace(path);
    const auto summary = summarize(loaded.trace);
    CHECK(loaded.format == expected["format"].get<std::string>());
    CHECK(loaded.warnings.empty());
    CHECK(summary.count(Op::Alloc) == expected["allocs"]);
    CHECK(summary.count(Op::Free) == expected["frees"]);
    CHECK(summary.live_blocks_at_end == expected.value("live_at_end", 0U));
    CHECK(raw(summary.peak_requested) == expected["peak_requested"]);
    CHECK(raw(summarize(load_trace(path, {.inclusive_upper = true}).trace).peak_requested) ==
          expected.value("peak_if_upper_inclusive", expected["peak_requested"]));
}

} // namespace

std::string events_of(const LoadedTrace& loaded) {
    const Trace& trace = loaded.trace;
    std::vector<std::string> words;
    std::vector<std::string> ids(trace.slot_count);
    std::uint32_t allocs = 0;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        std::string& id = ids[raw(event.slot())];
        std::string word = '-' + id;
        if (event.op == Op::Alloc) {
            id = trace.name_text(BlockId{allocs++});
            word = fmt::format("{}{}:{}", event.failed() ? '!' : '+', id, raw(event.size()));
        }
        const std::uint64_t queue = trace.queue_labels[raw(event.queue)];
        words.push_back(
            fmt::format("{}@{}{}", word, raw(trace.time(index)), queue == 0 ? "" : fmt::format("/{}", queue)));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

std::string warnings_of(const LoadedTrace& loaded) { return fmt::format("{}", fmt::join(loaded.warnings, "\n")); }

void check_public_tables(std::string_view format) {
    const std::string folder = source_path("../shared/public/");
    if (!std::filesystem::exists(folder + "manifest.json")) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    int tables = 0;
    for (const auto& entry : nlohmann::json::parse(read_bytes(folder + "manifest.json"))) {
        if (entry["format"].get<std::string>() == format) {
            ++tables;
            INFO(entry["file"]);
            check_table_figures(folder + entry["file"].get<std::string>(), entry);
        }
    }
    CHECK(tables > 0);
}

} // namespace allocsim::test
