#include "sim/studies/fuzz/shrinker.hpp"
#include "tests/support/reports.hpp"
#include "tests/support/snapshots.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {
namespace {

/// Runs the command that `shrink` prints last.
json replay_as_printed(const Words& arguments) {
    const ProgramResult shrunk = run_program(arguments);
    INFO(shrunk.err);
    REQUIRE(shrunk.status == 0);
    const std::string_view lines = trim(shrunk.out);
    return json::parse(run_script(std::string(lines.substr(lines.rfind('\n'))) + " --json").out);
}

} // namespace

TEST_CASE("a real trace shrinks to a few events that still fail by fragmentation") {
    const Scratch scratch;
    const std::string small = scratch.path("it's small.jsonl");
    const json report = replay_as_printed({"shrink", source_path("traces/samples/gpt_small.kineto.json.gz"), "-s",
                                           "best-fit", "--capacity", "28MiB", "-o", small});
    CHECK(report["first_oom"]["cause"] == "fragmentation");
    CHECK(report["trace"]["events"] <= 8);
    CHECK(report["first_oom"]["size"] <= 8 * kMiB);
}

TEST_CASE("a full heap of many small blocks shrinks to a few events, with little effort") {
    const Scratch scratch;
    const std::string churn = scratch.path("churn.atb");
    const std::string small = scratch.path("small.jsonl");
    REQUIRE(run_program({"gen", "churn:live=5000,max-size=4MiB", "--events", "15k", "-o", churn}).status == 0);
    const std::string strategy = GENERATE("tlsf", "lds");
    const std::string capacity =
        std::to_string(json_of({"info", churn})["peak_requested"].get<std::uint64_t>() + 20 * kMiB);
    const ProgramResult result =
        run_program({"shrink", churn, "-s", strategy, "--capacity", capacity, "--effort", "1", "-o", small});
    CHECK(result.err.empty());
    const json report = json_of({"replay", small}, 1);
    CHECK(report["first_oom"]["cause"] == "fragmentation");
    CHECK(report["first_oom"]["size"] <= 4 * kMiB);
    CHECK(report["trace"]["events"] <= 8);
}

TEST_CASE("with only drops a full heap of many small blocks keeps little but its largest") {
    const Scratch scratch;
    const std::string churn = scratch.path("churn.atb");
    const std::string small = scratch.path("small.jsonl");
    REQUIRE(run_program({"gen", "churn:live=5000,max-size=4MiB", "--events", "15k", "-o", churn}).status == 0);
    REQUIRE(run_program(
                {"shrink", churn, "-s", "tlsf", "--capacity", "2070MiB", "--drop-only", "--effort", "1", "-o", small})
                .status == 0);
    const json report = json_of({"replay", small}, 1);
    CHECK(report["first_oom"]["cause"] == "fragmentation");
    // No fewer than 518 blocks can fill it.
    CHECK(report["trace"]["events"] <= 2000);
}

TEST_CASE("with only drops a shrunk trace keeps its blocks and can lose no event") {
    const Scratch scratch;
    const std::string whole = scratch.path("whole.atb");
    const std::string small = scratch.path("small.jsonl");
    REQUIRE(run_program({"gen", "churn:live=30,max-size=4k", "--events", "3000", "-o", whole}).status == 0);
    const std::string capacity = json_of({"info", whole})["peak_requested"].dump();
    CHECK(json_of({"shrink", whole, "-s", "lds", "--capacity", capacity, "--drop-only", "-o",
                   small})["failure"]["kind"] == "fragmentation");

    const Trace original = load_trace(whole).trace;
    const Trace trace = load_trace(small).trace;
    const Draft before = draft_of(original);
    const Trial minimal{.draft = draft_of(trace), .device = {.capacity = *trace.header.capacity}};
    const auto fails = [](const Trial& trial) {
        return examine({StrategyChoice("lds")}, trial, {.fragmentation = true}).has_value();
    };
    REQUIRE(fails(minimal));
    for (std::size_t index = 0; index < minimal.draft.size(); ++index) {
        const DraftEvent& event = minimal.draft[index];
        CHECK((event.op != Op::Alloc || std::ranges::any_of(before, [&](const DraftEvent& old) {
                   return old.op == Op::Alloc && old.size == event.size &&
                          original.name_text(old.source_block) == trace.name_text(event.source_block);
               })));
        Trial smaller = minimal;
        smaller.draft.erase(smaller.draft.begin() + static_cast<std::ptrdiff_t>(index));
        tidy(smaller.draft);
        CHECK_FALSE(fails(smaller));
    }
}

TEST_CASE("a violation survives shrinking with the options that cause it") {
    const Scratch scratch;
    const std::string trace = scratch.path("t.atb");
    REQUIRE(run_program({"gen", "pipeline", "--events", "5000", "-o", trace}).status == 0);
    const Words options =
        GENERATE(Words{"-s", "lds", "--reuse", "immediate"}, Words{"-s", "tlsf:defects=true", "--retire-lag", "1ms"});
    Words command{"shrink", trace, "-o", scratch.path("small.jsonl")};
    command.insert(command.end(), options.begin(), options.end());
    const json report = replay_as_printed(command);
    CHECK(report["violations"][0]["kind"] == "hazard");
    CHECK(report["trace"]["events"] <= 6);
}

TEST_CASE("a shrunk snapshot starts cold and keeps its stacks") {
    const Scratch scratch;
    const std::string path =
        scratch.write("s.pickle", pickled(snapshot_of({segment_at(100, {-30, 10})},
                                                      "segment_alloc 100 40; alloc 100 40 big; free 100 40; alloc 100 "
                                                      "30 low; alloc 130 10 pin; free 100 30; oom 10 36 last")));
    const json report = replay_as_printed({"shrink", path, "--drop-only", "-o", scratch.path("small.jsonl")});
    CHECK(report["capacity"] == 50 * kMiB);
    CHECK(report["first_oom"]["cause"] == "fragmentation");
    CHECK(report["explanation"]["first_oom"]["request"]["site"] == "train.py:7 (last)");
}

TEST_CASE("a plugin's crash or hang on a long trace is shrunk") {
    const std::string fault = GENERATE("crash", "hang");
    const Scratch scratch;
    const json failure =
        json_of({"shrink", source_path("traces/samples/gpt_small.kineto.json.gz"), "-s",
                 plugin_spec("faulty") + ",fault=" + fault, "-o", scratch.path("small.jsonl")})["failure"];
    CHECK(failure["kind"] == fault);
    CHECK(failure["events"] <= 6);
}

TEST_CASE("a shrink whose effort runs out still fails in the same way, and says so") {
    const Scratch scratch;
    const std::string small = scratch.path("small.jsonl");
    const std::string churn = scratch.path("churn.atb");
    REQUIRE(run_program({"gen", "churn:live=3000", "--events", "40k", "-o", churn}).status == 0);
    const ProgramResult result =
        run_program({"shrink", churn, "-s", "tlsf", "--capacity", "5GiB", "--drop-only", "--effort", "1", "-o", small});
    CHECK(result.status == 0);
    CHECK_THAT(result.err, has("may not be minimal") && has("raise --effort"));
    CHECK(json_of({"replay", small}, 1)["first_oom"]["cause"] == "fragmentation");
}

TEST_CASE("a shrink that gains nothing and cannot afford to finish stops early") {
    Counterexample example;
    for (std::uint32_t block = 0; block < 2000; ++block) {
        example.trial.draft.push_back({.op = Op::Alloc, .block = block, .size = 1_B});
    }
    std::size_t trials = 0;
    const Oracle needs_all = [&](const Trial& /*trial*/) {
        ++trials;
        return std::nullopt;
    };
    std::uint64_t effort = 4'000'000;
    CHECK(shrink(example, needs_all, Freedom::None, effort).trial.draft == example.trial.draft);
    CHECK(effort == 0);
    CHECK(trials < 300);
}

TEST_CASE("a trace that does not fail has nothing to shrink") {
    const Scratch scratch;
    const std::string sample = source_path("traces/samples/two_queues.jsonl");
    const ProgramResult sound = run_program({"shrink", sample, "-o", scratch.path("t.jsonl")});
    CHECK(sound.status == 2);
    CHECK_THAT(sound.err, has("nothing to shrink") && has("--capacity"));
    CHECK_THAT(run_program({"shrink", sample, "-o", scratch.path("t.jsonl"), "--capacity", "5MiB"}).err,
               has("the cause capacity"));
    const auto with_plugin = [&](const std::string& settings) {
        return run_program({"shrink", sample, "-o", scratch.path("t.jsonl"), "-s", plugin_spec("faulty") + settings})
            .err;
    };
    CHECK_THAT(with_plugin(""), has("nothing to shrink"));
    CHECK_THAT(with_plugin(",mood=unwilling"), has("cannot start"));
    CHECK_THAT(run_program({"shrink", sample}).err, has("add -o"));
    CHECK(scratch.file_count() == 0);
}

} // namespace allocsim::test
