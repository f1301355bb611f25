#include "strategies/plugin/loader.hpp"
#include "strategies/plugin/plugin_strategy.hpp"
#include "tests/support/reports.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

/// What a scripted plugin does for a request, given the host and the number of requests before it.
using HostScript = std::function<allocsim_status(const allocsim_host*, allocsim_block*, int)>;

struct ScriptedHeap {
    const allocsim_host* host;
    const HostScript* script;
    int requests = 0;
};

/// It understands stream order, and its queue 0 takes every block.
Outcome run_script_plugin(std::string_view shorthand, const HostScript& script) {
    static const HostScript* current = nullptr;
    current = &script;
    allocsim_plugin plugin{};
    plugin.understands = ALLOCSIM_UNDERSTANDS_STREAM_ORDER;
    plugin.create = [](const allocsim_host* host) -> void* { return new ScriptedHeap{host, current}; };
    plugin.destroy = [](void* heap) { delete static_cast<ScriptedHeap*>(heap); };
    plugin.allocate = [](void* state, const allocsim_request* /*request*/, allocsim_block* block) {
        auto& heap = *static_cast<ScriptedHeap*>(state);
        return (*heap.script)(heap.host, block, heap.requests++);
    };
    plugin.deallocate = [](void* state, const allocsim_block* block, std::uint32_t /*queue*/,
                           const allocsim_point* /*frontier*/, std::size_t /*length*/) {
        const allocsim_host* host = static_cast<ScriptedHeap*>(state)->host;
        host->release(host, block->segment);
    };
    plugin.receiving_queue = [](void* /*heap*/, const allocsim_block* /*block*/, std::uint32_t /*queue*/) {
        return 0U;
    };
    const StrategyInfo info{
        .name = "scripted",
        .summary = "",
        .parameters = {{.name = "path",
                        .kind = Parameter::Kind::Choice,
                        .default_value = "scripted",
                        .help = "",
                        .choices = {"scripted"}}},
        .create = [&](const StrategyContext& context) { return make_plugin_strategy(plugin, context); }};
    return run(sketch(shorthand), StrategyChoice(info, "scripted"), with_capacity(1000_B));
}

allocsim_status map_a_page(const allocsim_host* host, allocsim_block* block, int /*requests*/) {
    allocsim_segment segment{};
    if (!host->reserve_addresses(host, 1U << 20U, &segment) || !host->map(host, segment.id, 4096, 600)) {
        return ALLOCSIM_OUT_OF_MEMORY;
    }
    *block = {segment.id, 4096, 600, 0};
    return ALLOCSIM_OK;
}

} // namespace

TEST_CASE("the example plugin is short and places as its source says") {
    CHECK(std::ranges::count(read_bytes(source_path("strategies/plugin/example.c")), '\n') < 150);
    const std::string trace =
        "alloc a 100; alloc b 10 align=48; free a after=1:1; alloc c 64; signal 1 1; alloc d 64; alloc e 0";
    const Outcome outcome = run(sketch(trace), choose_strategy(plugin_spec("example_plugin") + ",granule=32"));
    CHECK(outcome.placements == "0:0+128 0:144+32 0:176+64 0:0+64 rejected");
    CHECK(outcome.metrics().peak_footprint == 224_B);
    CHECK_THAT(outcome.report.strategy.spelled_out(), has("libexample_plugin.so,granule=32"));
    CHECK_THROWS_WITH(choose_strategy(plugin_spec("example_plugin") + ",granule=3"), has("not a power of two"));
    CHECK_THROWS_WITH(choose_strategy(plugin_spec("example_plugin") + ",granul=4"), has("did you mean 'granule'"));
}

TEST_CASE("a plugin maps pages and gets frees in stream order") {
    const Outcome outcome = run_script_plugin(
        "alloc a 1; free a after=0:1; alloc b 1; free b after=1:1; alloc c 1; signal 1 1", map_a_page);
    CHECK(outcome.placements == "0:4096+600 1:4096+600 3:4096+600");
    CHECK(outcome.metrics().stalls == 1);
    CHECK(outcome.metrics().calls(CallKind::Unmap) == 2);
    CHECK(outcome.report.violation_count() == 0);
}

TEST_CASE("a plugin sees the timelines and can make a queue wait") {
    std::vector<bool> seen;
    const Outcome outcome = run_script_plugin(
        "alloc a 1; signal 1 3; alloc b 1", [&](const allocsim_host* host, allocsim_block* /*block*/, int requests) {
            if (requests == 1) {
                seen = {host->is_reached(host, {3, 1}), host->is_reached(host, {4, 1}), host->is_safe(host, {4, 1}, 1),
                        host->is_safe(host, {4, 1}, 0)};
                host->wait(host, 0, {4, 1});
                seen.push_back(host->is_safe(host, {4, 1}, 0));
            }
            return ALLOCSIM_OVER_LIMIT;
        });
    CHECK(seen == std::vector<bool>{true, false, true, false, true});
    CHECK(outcome.metrics().queue_waits == 1);
    CHECK(outcome.metrics().first_oom->cause == OomCause::Refused);
}

TEST_CASE("a plugin's wrong call is a fault that names it") {
    using Misdeed = void (*)(const allocsim_host*, allocsim_block*);
    const auto [misdeed, message] = GENERATE(table<Misdeed, std::string>({
        {[](const allocsim_host* host, allocsim_block*) { host->release(host, 7); },
         "released segment 7, which it does not hold"},
        {[](const allocsim_host* host, allocsim_block*) { host->map(host, 0, 4000, 100); }, "some are mapped"},
        {[](const allocsim_host* host, allocsim_block*) { host->map(host, 0, kMaxUint64, 2); },
         "no range of reserved addresses"},
        {[](const allocsim_host* host, allocsim_block*) { host->unmap(host, 0, 4096, 601); }, "some are not mapped"},
        {[](const allocsim_host* host, allocsim_block*) { host->wait(host, 99, {1, 0}); }, "queue 99"},
        {[](const allocsim_host* host, allocsim_block*) { host->text(host, "colour"); }, "does not declare"},
        {[](const allocsim_host* host, allocsim_block*) { host->reserve(host, 1, nullptr); }, "NULL"},
        {[](const allocsim_host*, allocsim_block* block) { block->segment = ~0U; }, "without setting"},
    }));
    const HostScript script = [misdeed](const allocsim_host* host, allocsim_block* block, int requests) {
        const allocsim_status status = map_a_page(host, block, requests);
        misdeed(host, block);
        return status;
    };
    CHECK_THROWS_WITH(run_script_plugin("alloc a 1", script), has(message));
}

TEST_CASE("a plugin that cannot be loaded is a clear error") {
    const auto [spec, message] = GENERATE(table<std::string, std::string>({
        {"plugin", "needs the path"},
        {"plugin:path=", "needs the path"},
        {"plugn:path=x", "did you mean 'plugin'"},
        {"plugin:path=libm.so.6", "cannot load it"},
        {"plugin:path=" + source_path("README.md"), "cannot load it"},
        {plugin_spec("unfit_NO_SYMBOL"), "no symbol allocsim_plugin_entry"},
        {plugin_spec("unfit_NEWER"), "plugin version 3, and this program loads versions 1 to 2"},
        {plugin_spec("unfit_EMPTY"), ".create is NULL"},
        {plugin_spec("faulty") + ",mood=unwilling", "it is not in the mood"},
    }));
    for (const Words& command : {Words{"replay", source_path("traces/samples/two_queues.jsonl"), "-s", spec},
                                 Words{"fuzz", "--runs", "5", "-s", spec}}) {
        const ProgramResult result = run_program(command);
        CHECK(result.status == 2);
        CHECK_THAT(result.err, has(message));
    }
}

TEST_CASE("a plugin is a strategy in every command but is never loaded for a trace") {
    const std::string example = plugin_spec("example_plugin");
    const std::string sample = source_path("traces/samples/two_queues.jsonl");
    CHECK(ranking(json_of({"compare", sample, "-s", "bump", "-s", example, "-s", plugin_spec("faulty")})).size() == 3);
    CHECK(json_of({"strategies", "-s", example})["strategies"][0]["parameters"][1]["name"] == "granule");

    const Scratch scratch;
    const std::string trace = scratch.write("t.jsonl", json{{"format", "allocsim"}, {"allocator", example}}.dump() +
                                                           '\n' + R"({"op":"alloc","id":1,"size":1})");
    const json report = json_of({"replay", trace});
    CHECK(report["strategy"].get<std::string>().starts_with("tlsf"));
    CHECK_THAT(report["trace"]["warnings"][0].get<std::string>(), has("never loaded"));
    CHECK_THROWS_WITH(StrategyChoice(example), has("unknown strategy"));
}

TEST_CASE("the installed header builds the example as C99") {
    const Scratch scratch;
    const ProgramResult result = run_script(R"(cmake --install "${0%/*}" --prefix "$1" >/dev/null && cd "$1" &&
        cc -std=c99 -pedantic-errors -shared -fPIC -fvisibility=hidden -Iinclude share/doc/allocsim/example.c -o libmine.so &&
        bin/allocsim fuzz -s plugin:path=libmine.so --runs 300)",
                                            {scratch.path("")});
    INFO(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.out, has("no failure"));
}

} // namespace allocsim::test
