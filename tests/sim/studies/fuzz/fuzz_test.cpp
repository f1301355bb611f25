#include "sim/studies/fuzz/edits.hpp"
#include "sim/studies/fuzz/word_source.hpp"
#include "tests/support/reports.hpp"
#include "traces/formats/atb/consistency.hpp"

#include <set>

namespace allocsim::test {
namespace {

std::string faulty(const std::string& fault) { return plugin_spec("faulty") + ",fault=" + fault; }

ProgramResult replay_failure(const std::string& file, const json& args) {
    Words command = args;
    command.insert(command.begin(), {"replay", file, "--json"});
    return run_program(command);
}

} // namespace

TEST_CASE("fuzzing finds the originals' faults in a few events that replay") {
    const auto [spec, kind] =
        GENERATE(table<std::string, std::string>({{"tlsf:defects=true", "hazard"}, {"lds:defects=true", "overlap"}}));
    const Scratch scratch;
    for (int seed = 1; seed <= 10; ++seed) {
        INFO(spec << " with seed " << seed);
        const json failure =
            json_of({"fuzz", "-s", spec, "--seed", std::to_string(seed), "-o", scratch.path("t.jsonl")}, 1)["failure"];
        CHECK(failure["kind"] == kind);
        const json report = json::parse(replay_failure(scratch.path("t.jsonl"), failure["args"]).out);
        CHECK(report["trace"]["events"] <= 6);
        CHECK(report["violations"][0]["kind"] == kind);
        CHECK(report["violations"][0]["event"] == failure["event"]);
    }
}

TEST_CASE("fuzzing finds each fault that is planted in a plugin") {
    const auto [fault, kinds] =
        GENERATE(table<std::string, std::set<std::string>>({{"merge", {"overlap", "out-of-bounds"}},
                                                            {"alignment", {"misaligned"}},
                                                            {"frontier", {"hazard"}},
                                                            {"wrap", {"too-short"}},
                                                            {"released", {"out-of-bounds", "misuse"}},
                                                            {"crash", {"crash"}},
                                                            {"exit", {"crash"}},
                                                            {"hang", {"hang"}},
                                                            {"blocked", {"hang"}},
                                                            {"address", {"nondeterministic"}},
                                                            {"leak", {"leak"}},
                                                            {"twice", {"misuse"}}}));
    INFO(fault);
    const Scratch scratch;
    const json failure = json_of({"fuzz", "-s", faulty(fault), "-o", scratch.path("t.jsonl")}, 1)["failure"];
    INFO(failure);
    const std::string kind = failure["kind"];
    CHECK(kinds.contains(kind));
    CHECK(failure["reproducible"] == true);
    // A byte too many shows only once sixteen merges have made a granule of it.
    CHECK(failure["events"] <= (fault == "merge" ? 40 : 8));
    CHECK(json_of({"info", scratch.path("t.jsonl")})["trace"]["events"] == failure["events"]);
    if (kind != "hang" && kind != "nondeterministic" && fault != "exit") {
        CHECK(replay_failure(scratch.path("t.jsonl"), failure["args"]).status != 0);
    }
}

TEST_CASE("a failure that needs earlier heaps is reported as such") {
    const json failure = json_of({"fuzz", "-s", faulty("state"), "--jobs", "1"}, 1)["failure"];
    CHECK(failure["kind"] == "crash");
    CHECK(failure["reproducible"] == false);
}

TEST_CASE("every built-in strategy and both sound plugins survive a seeded share") {
    const json all = json_of({"fuzz", "--runs", "1000"});
    CHECK(all["failure"].is_null());
    CHECK(all["results"].size() == built_in_strategies().size());
    for (const json& result : all["results"]) {
        CHECK(result["runs"] == 1000);
        CHECK(result["skipped"] < 100);
        CHECK(result["events"] > 50'000);
    }
    CHECK(json_of({"fuzz", "--runs", "1000", "-s", plugin_spec("example_plugin"), "-s", faulty("none")})["runs"] ==
          2000);
}

TEST_CASE("a seed gives the same result on any machine and with any number of jobs") {
    const json alone = json_of(
        {"fuzz", "-s", "best-fit", "-s", "lds:defects=true", "--seed", "7", "--events", "60k", "--jobs", "1"}, 1);
    CHECK(json_of({"fuzz", "-s", "best-fit", "-s", "lds:defects=true", "--seed", "7", "--events", "60k", "--jobs", "5"},
                  1) == alone);
    CHECK(alone["results"][0]["events"] == 111668);
    CHECK(alone["failure"]["run"] == 1);
    CHECK(alone["failure"]["events_before"] == 26);
}

TEST_CASE("fuzzed traces are valid and varied and leave pinned settings alone") {
    const Target target{StrategyChoice("tlsf:alignment=64")};
    std::set<std::string> keys;
    std::set<std::size_t> queue_counts;
    std::set<Op> ops;
    Bytes largest;
    for (std::uint64_t run = 0; run < 200; ++run) {
        Trial trial;
        with_words(3, run, [&](const TrialWords& words) { trial = decode_trial(words, target, {.capacity = 1_MiB}); });
        const Trace trace = trace_of(trial.draft);
        CHECK(check_consistency(trace) == trace.slot_count);
        CHECK(trial.device.capacity == 1_MiB);
        queue_counts.insert(trace.queue_labels.size());
        for (const std::string& item : trial.varied) {
            keys.emplace(spec_key(item));
        }
        for (const DraftEvent& event : trial.draft) {
            ops.insert(event.op);
            largest = std::max(largest, event.size);
        }
    }
    CHECK(keys == std::set<std::string>{"budget", "deferred-free", "frontier-capacity", "slab-size", "tail", "taint"});
    CHECK(ops == std::set{Op::Alloc, Op::Free, Op::Signal, Op::Wait, Op::Trim});
    CHECK(queue_counts.contains(1));
    CHECK(*queue_counts.rbegin() > 64);
    CHECK(largest == Bytes{kMaxUint64});
}

TEST_CASE("fuzzing against a reference finds the first trace that they place differently") {
    CHECK(json_of({"fuzz", "-s", faulty("none"), "--against", faulty("none"), "--runs", "300"})["failure"].is_null());
    const Scratch scratch;
    const json failure = json_of(
        {"fuzz", "-s", faulty("last-fit"), "--against", faulty("none"), "-o", scratch.path("t.jsonl")}, 1)["failure"];
    CHECK(failure["kind"] == "mismatch");
    CHECK(json::parse(replay_failure(scratch.path("t.jsonl"), failure["args"]).out)["digest"] !=
          json::parse(replay_failure(scratch.path("t.jsonl"), failure["against_args"]).out)["digest"]);
}

TEST_CASE("a reference may refuse in other words") {
    const Scratch scratch;
    // The one rejects what the other finds too large.
    const Words shrink{"shrink",     scratch.write("t.jsonl", R"({"op":"alloc","id":1,"size":8589934592})"),
                       "--capacity", "1MiB",
                       "-s",         plugin_spec("aging"),
                       "--against",  "best-fit",
                       "-o",         scratch.path("s.jsonl")};
    CHECK(json_of(shrink)["failure"]["kind"] == "mismatch");
    Words lenient = shrink;
    lenient.emplace_back("--any-refusal");
    CHECK_THAT(run_program(lenient).err, has("place it alike"));
}

TEST_CASE("fuzzing goes on after a crash and reports to JUnit") {
    const Scratch scratch;
    const ProgramResult result = run_program(
        {"fuzz", "-s", faulty("crash") + ",mood=<&>", "-s", "bump", "--runs", "200", "--junit", scratch.path("j.xml")});
    CHECK(result.status == 1);
    CHECK_THAT(result.out,
               has("crash in run") && has("allocsim replay FILE -s 'plugin:") && has("bump: no failure in 200 runs"));
    const ProgramResult read = run_script(R"x(python3 -c '
import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.argv[1]).getroot()[0]
print(suite.get("tests"), suite.get("failures"), suite[0].get("name")[-3:], suite[0][0].get("type"), suite[1][0].tag)' "$1")x",
                                          {scratch.path("j.xml")});
    CHECK(read.out == "2 1 <&> crash system-out\n");
}

TEST_CASE("fuzzing writes no trace without a failure and refuses bad bounds") {
    const Scratch scratch;
    CHECK(json_of({"fuzz", "-s", "bump", "--duration", "1ns", "-o", scratch.path("t.jsonl")})["runs"] >= 1);
    CHECK(scratch.file_count() == 0);
    for (const Words& options :
         {Words{"--runs", "0"}, Words{"--duration", "0s"}, Words{"--against", "bump"}, Words{"-o", "t.txt"}}) {
        CHECK(run_program({"fuzz", options[0], options[1]}).status == 2);
    }
}

TEST_CASE("simpler numbers are rounder or smaller") {
    CHECK(simpler_numbers(1).empty());
    CHECK(simpler_numbers(11) == std::vector<std::uint64_t>{1, 2, 4, 8, 16, 3, 12, 5, 10});
    CHECK(simpler_numbers(kMaxUint64).back() == kMaxUint64 - 1);
}

} // namespace allocsim::test
