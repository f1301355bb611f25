#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/formats.hpp"
#include "tests/support/traces.hpp"
#include "traces/formats/registry.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {

TEST_CASE("every format that is written is asked for by its suffixes, and known again by its content") {
    const Scratch scratch;
    const Trace trace = sketch("alloc a 8 queue=2; free a after=2:1; signal 2 1");
    for (const Format& format : formats()) {
        CHECK(&format_named(format.name) == &format);
        CHECK(format.suffixes.empty() == (format.write == nullptr));
        for (const std::string_view suffix : format.suffixes) {
            const std::string path = scratch.path("t").append(suffix).append(".ZST");
            CHECK(format_by_suffix(path) == &format);
            save_trace(trace, path);
            const LoadedTrace loaded = load_trace(path);
            CHECK(loaded.format == format.name);
            CHECK((loaded.trace == trace) == !format.keeps_only_blocks);
        }
    }
}

TEST_CASE("a name without a format's suffix is JSON Lines only if it is no file") {
    for (const char* name : {"-", "/dev/stdout"}) {
        CHECK(format_by_suffix(name) == nullptr);
        CHECK(format_for_name(name).name == "jsonl");
    }
    CHECK_THROWS_WITH(format_for_name("t.pickle.gz"), has("end it in .jsonl, .atb") && has(".csv"));
}

TEST_CASE("a foreign format names its allocator, and a native trace has none") {
    CHECK(load_trace(source_path("traces/samples/gpt_small.kineto.json.gz")).trace.header.gpu_allocator == "caching");
    CHECK(load_trace(source_path("tests/data/cases/rmm-ceiling.csv")).trace.header.default_allocator == "rmm-pool");
    CHECK(load_trace(source_path("traces/samples/two_queues.jsonl")).trace.header.default_allocator.empty());
}

} // namespace allocsim::test
