#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace allocsim::test {
namespace {

/// Runs a script in a folder that holds only the file `kept.jsonl`, which must come through untouched and alone.
ProgramResult run_leaving_nothing(const std::string& script, const std::vector<std::string>& more_arguments = {}) {
    const Scratch scratch;
    const std::string kept = scratch.write("kept.jsonl", "older work");
    std::vector<std::string> arguments{scratch.path("")};
    arguments.insert(arguments.end(), more_arguments.begin(), more_arguments.end());
    ProgramResult result = run_script(R"(cd "$1" || exit; )" + script, arguments);
    INFO(result.err);
    CHECK(read_bytes(kept) == "older work");
    CHECK(scratch.file_count() == 1);
    return result;
}

bool is_one_line(const std::string& text) { return std::ranges::count(text, '\n') == 1; }

} // namespace

TEST_CASE("a signal ends a command with one line, and leaves no output") {
    const auto [number, name] =
        GENERATE(table<int, std::string>({{SIGINT, "INT"}, {SIGTERM, "TERM"}, {SIGHUP, "HUP"}}));
    const std::string command = GENERATE("convert \"$2\" kept.jsonl", "replay \"$2\" --html a.html --placements b.csv");
    const Scratch elsewhere;
    // Opening the pipe returns once the program reads it, and it has opened its outputs before that.
    const ProgramResult result = run_leaving_nothing(
        fmt::format(R"(mkfifo "$2"; set -m; "$0" {} 2>"$3" & exec 3>"$2"; kill -{} $!; wait $!)", command, name),
        {elsewhere.path("pipe"), elsewhere.path("said")});
    CHECK(result.status == 128 + number);
    CHECK(read_bytes(elsewhere.path("said")) == "allocsim: interrupted by SIG" + name + "\n");
}

TEST_CASE("a write that finds no room is an error, and leaves no output") {
    const std::string command =
        GENERATE("gen churn --events 50k -o kept.jsonl", "gen churn --events 50k -o t.atb",
                 "gen churn --events 50k -o t.csv.gz", "gen churn --events 50k -o t.jsonl.zst",
                 // The placements would fit, but the outputs appear together or not at all.
                 "replay \"$2\" --placements kept.jsonl --html page.html", "compare \"$2\" --html page.html");
    const ProgramResult result =
        run_leaving_nothing("ulimit -f 16; allocsim " + command, {source_path("traces/samples/two_queues.jsonl")});
    CHECK(result.status == 3);
    CHECK_THAT(result.err, has("cannot write") && has("ulimit -f"));
    CHECK(is_one_line(result.err));
}

#ifdef __linux__
TEST_CASE("a full disk is named, under a report or a file") {
    const std::string command =
        GENERATE("gen churn >/dev/full", "replay \"$1\" >/dev/full", "replay \"$1\" --json >/dev/full",
                 "replay \"$1\" --html /dev/full", "--help >/dev/full", "--version >/dev/full");
    const ProgramResult result = run_script("allocsim " + command, {source_path("traces/samples/two_queues.jsonl")});
    INFO(command);
    CHECK(result.status == 3);
    CHECK_THAT(result.err, has("No space left") && has("free some space"));
}
#endif

TEST_CASE("a reader that goes away ends the command in silence") {
    const std::string command = GENERATE("allocsim gen churn --events 100k", "allocsim gen churn --events 100k | "
                                                                             "allocsim replay - --placements - "
                                                                             "--html page.html");
    const ProgramResult result = run_leaving_nothing(command + " | head -n 1");
    CHECK(result.status == 128 + SIGPIPE);
    CHECK(is_one_line(result.out));
    CHECK(result.err.empty());
}

TEST_CASE("running out of host memory is an error at any stage, and leaves no output") {
    if (!kCanCapMemory) {
        skip("this build cannot run under a cap on memory");
        return;
    }
    const Scratch elsewhere;
    const std::string trace = elsewhere.path("t.atb");
    REQUIRE(run_program({"gen", "churn:live=200000", "--events", "400k", "-o", trace}).status == 0);
    // From too little to read the trace to too little for the page.
    const int megabytes = GENERATE(30, 50, 70, 90);
    const ProgramResult result = run_leaving_nothing(
        fmt::format(R"(ulimit -v {}000; allocsim replay "$2" -s bump -j 2 --placements kept.jsonl --html page.html)",
                    megabytes),
        {trace});
    CHECK(result.status == 3);
    CHECK(result.err == "allocsim: this machine is out of memory; try a shorter trace or fewer --jobs\n");
}

TEST_CASE("a plugin that crashes or exits is named, and leaves no output") {
    const auto [fault, status, words] = GENERATE(table<std::string, int, std::string>(
        {{"crash", 128 + SIGABRT, "crashed with SIGABRT"}, {"exit", 1, "called exit"}}));
    const ProgramResult result = run_leaving_nothing(
        R"(ulimit -c 0; allocsim replay "$2" -s "$3" --placements kept.jsonl)",
        {source_path("traces/samples/gpt_small.kineto.json.gz"), plugin_spec("faulty") + ",fault=" + fault});
    CHECK(result.status == status);
    CHECK_THAT(result.err, has("libfaulty.so " + words) && has("fuzz and shrink"));
}

} // namespace allocsim::test
