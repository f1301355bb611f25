#include "sim/studies/fuzz/isolation.hpp"
#include "sim/studies/fuzz/mutation.hpp"
#include "sim/studies/fuzz/run_source.hpp"
#include "strategies/plugin/loader.hpp"
#include "tests/support/project.hpp"
#include "tests/support/prose.hpp"
#include "tests/support/reports.hpp"
#include "traces/formats/atb/consistency.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

std::string aging_plugin(const std::string& fault) { return plugin_spec("aging") + ",fault=" + fault; }

} // namespace

#ifndef _GLIBCXX_ASSERTIONS
// Under the sanitizers, shrinking these would take minutes.
TEST_CASE("fuzzing finds the faults that need an old or a crowded heap") {
    struct Fault {
        std::string name;
        std::string kind;
        /// The fewest events that can show it.
        int least;
    };
    const Fault fault = GENERATE(Fault{"counter", "leak", 131'000}, Fault{"lost", "leak", 12'000},
                                 Fault{"crowded", "overlap", 10'001}, Fault{"late-hang", "hang", 140'000},
                                 Fault{"small-lost", "leak", 12'000}, Fault{"handles", "leak", 10'000});
    INFO(fault.name);
    const Scratch scratch;
    const json failure = json_of({"fuzz", "-s", aging_plugin(fault.name), "-o", scratch.path("t.atb")}, 1)["failure"];
    CHECK(failure["kind"] == fault.kind);
    CHECK(failure["reproducible"] == true);
    CHECK(failure["events"] >= fault.least);
    CHECK(failure["events"] <= fault.least * 3 / 2);
}
TEST_CASE("a walk of the heap is slow even if few calls make it") {
    CHECK(json_of({"fuzz", "-s", aging_plugin("rare-walk"), "--runs", "1024"}, 1)["failure"]["kind"] == "slow");
}
#endif

TEST_CASE("fuzzing says what it exercised, and a strategy that grants nothing fails") {
    const json sound = json_of({"fuzz", "-s", aging_plugin("none"), "--runs", "3100"})["results"][0];
    CHECK(sound["failure"].is_null());
    CHECK(sound["guided"] == false);
    CHECK(sound["exercised"]["longest_run"] > 300'000);
    CHECK(sound["exercised"]["most_live_blocks"] > 20'000);
    CHECK(sound["exercised"]["granted"] > 200'000);
    CHECK(sound["exercised"]["out_of_memory"] > 0);
    CHECK(sound["exercised"]["rejected"] > 0);

    const json idle = json_of({"fuzz", "-s", aging_plugin("nothing"), "--runs", GENERATE("3", "20k")}, 1)["results"][0];
    CHECK(idle["failure"]["kind"] == "vacuous");
    CHECK(idle["exercised"]["granted"] == 0);
    // Too few runs to have met a device that is large enough.
    CHECK(json_of({"fuzz", "-s", "caching", "--runs", "1"})["failure"].is_null());
}

TEST_CASE("a call that walks the heap is slow, unless the plugin says that it is linear") {
    const json failure = json_of({"fuzz", "-s", aging_plugin("walk"), "--runs", "1024"}, 1)["failure"];
    CHECK(failure["kind"] == "slow");
    const json aged = json_of({"fuzz", "-s", aging_plugin("history"), "--runs", "1024"}, 1)["failure"];
    CHECK(aged["kind"] == "slow");
    CHECK_THAT(aged["detail"].get<std::string>(), has("as at first"));
    CHECK(json_of({"fuzz", "-s", plugin_spec("example_plugin"), "--runs", "1024"})["failure"].is_null());
}

TEST_CASE("some long-lived heap has more holes than 16 bits can count") {
    const Target target{choose_strategy(aging_plugin("holes"))};
    const Pinned pinned;
    RunSource source(target, 1, pinned, {});
    source.gauge = gauge_target(target, pinned, Nanos{5'000'000'000});
    const std::optional<Failure> failure =
        examine_isolated(target, source.trial_for(1023 + 5 * 2048), {}, TimeLimit::of(Nanos{5'000'000'000}));
    CHECK((failure && failure->kind == FailureKind::Crash));
}

TEST_CASE("running out of addresses on a device of exabytes is no leak") {
    const Bytes huge{std::uint64_t{5} << 60U};
    Trial trial{{{.op = Op::Alloc, .queue = 1, .size = huge},
                 {.op = Op::Alloc, .block = 1, .size = huge},
                 {.op = Op::Alloc, .block = 2, .size = 1_B}}};
    trial.device.capacity = Bytes{std::uint64_t{19} << 58U};
    const Target target{StrategyChoice("caching:expandable_segments=true")};
    CHECK(placements_in(trial, target.strategy, nullptr).back().status == Status::OutOfMemory);
    CHECK_FALSE(examine(target, trial, {}));
}

TEST_CASE("a plugin gets no more of a device than its largest capacity") {
    const Scratch scratch;
    const std::string trace = scratch.write("t.jsonl", R"({"op":"alloc","id":1,"size":2000000000}
{"op":"alloc","id":2,"size":2000000000})");
    const json report = json_of({"replay", trace, "-s", aging_plugin("none")}, 1);
    CHECK(report["first_oom"]["event"] == 1);
    CHECK(report["first_oom"]["ceiling"] == raw(2_GiB));
    CHECK(report["first_oom"]["cause"] == "capacity");
}

TEST_CASE("shrink calls a leak a leak, though the trace never empties its heap") {
    const std::string lines = R"({"op":"alloc","id":0,"size":64})"
                              "\n" +
                              brief_blocks(1, 6500);
    const Scratch scratch;
    const json failure = json_of({"shrink", scratch.write("t.jsonl", lines), "-s", aging_plugin("lost"), "--effort",
                                  "1", "-o", scratch.path("s.jsonl")})["failure"];
    CHECK(failure["kind"] == "leak");
    CHECK(failure["events"] < 13'000);
}

TEST_CASE("runs that are made from a recording find a fault that needs its sizes") {
    const Scratch scratch;
    // One byte more is the size that the fault waits for.
    const std::string trace =
        scratch.write("t.jsonl", fmt::format(R"({{"op":"alloc","id":1,"size":{}}})", 0x5ca1ab1e0ddba11 - 25));
    const json failure = json_of({"fuzz", "-s", aging_plugin("magic"), "--from", trace, "--runs", "800"}, 1)["failure"];
    CHECK(failure["kind"] == "crash");
    CHECK(failure["run"] > 0);
    CHECK(run_program({"fuzz", "-s", "bump", "--from", trace, "-o", trace}).status == 2);
    CHECK(json_of({"fuzz", "-s", "caching", "--from", h200_snapshot("record_stream"), "--runs", "200"})["failure"]
              .is_null());
}

TEST_CASE("a changed excerpt of a valid trace is valid") {
    const Target target{StrategyChoice("tlsf")};
    const Pinned pinned;
    const RunSource source(target, 5, pinned, {});
    Random random(5);
    for (std::uint64_t run = 0; run < 300; ++run) {
        Draft draft = excerpt(source.trial_for(run).draft, 60, random);
        mutate(draft, random);
        aim_at({0, random.next(), random.next()}, draft, random);
        const Trace trace = trace_of(draft);
        CHECK(check_consistency(trace) == trace.slot_count);
    }
}

#ifndef _GLIBCXX_ASSERTIONS
// The plugins here bring their own sanitizers, which cannot share a process with another compiler's.
TEST_CASE("fuzzing works with the tools of a plugin's author") {
    const Project project;
    const auto build = [&](const std::string& compiler) {
        project.expect(0, compiler + R"( -shared -fPIC -O1 -g -I"$1" "$2" -o libmine.so)",
                       {source_path("strategies/include"), source_path("tests/plugins/aging.c")});
    };
    const auto fuzz = [&](int status, const std::string& fault, const std::string& before = "") {
        return json::parse(
            project.expect(status, before + " allocsim fuzz --json -s plugin:path=./libmine.so,fault=" + fault));
    };
    SECTION("coverage finds a size behind a comparison") {
        CHECK(json_of({"fuzz", "-s", aging_plugin("magic")})["failure"].is_null());
        build("cc -fsanitize-coverage=trace-pc,trace-cmp");
        const json result = fuzz(1, "magic -j 1");
        CHECK(result["results"][0]["guided"] == true);
        CHECK(result["failure"]["trace"] ==
              json::array({{{"op", "alloc"}, {"id", 1}, {"size", 0x5ca1ab1e0ddba11 - 24}}}));
        CHECK(fuzz(1, "magic -j 3") == result);
    }
    SECTION("gcov gets its counts") {
        build("gcc --coverage");
        fuzz(0, "none --runs 200");
        CHECK_THAT(project.expect(0, "gcov -t ./*.gcda | grep 'rest = zeroed'"), !has("#####"));
    }
    SECTION("a report of UBSan is a failure") {
        build("gcc -fsanitize=undefined");
        fuzz(0, "none --runs 200");
        const json failure = fuzz(1, "overflow")["failure"];
        CHECK(failure["kind"] == "sanitizer");
        CHECK_THAT(failure["detail"].get<std::string>(), has("aging.c") && has("signed integer overflow"));
        CHECK(failure["events"] == 1);
    }
    SECTION("the remedy for ASan works") {
        build("gcc -fsanitize=address");
        const std::string message = project.refusal("allocsim fuzz -s plugin:path=./libmine.so");
        const std::string remedy =
            message.substr(message.find("LD_PRELOAD"), message.rfind(')') + 1 - message.find("LD_PRELOAD"));
        fuzz(0, "none --runs 100", remedy);
        const json failure = fuzz(1, "stale", remedy)["failure"];
        CHECK(failure["kind"] == "sanitizer");
        CHECK_THAT(failure["detail"].get<std::string>(), has("heap-use-after-free"));
    }
}
#endif

} // namespace allocsim::test
