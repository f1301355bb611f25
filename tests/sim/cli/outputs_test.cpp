#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace allocsim::test {
namespace {

/// A folder with one input of each kind. `link.csv` and `twin.jsonl` are other names of the trace.
const Scratch& inputs() {
    static const Scratch scratch;
    if (scratch.file_count() == 0) {
        const ProgramResult made = run_script(
            R"(cd "$1" && cp "$2" t.jsonl && cp "${3#*=}" lib.so &&
            ln -s t.jsonl link.csv && ln t.jsonl twin.jsonl && echo '{}' >costs.json && mkdir history &&
            echo '{"traces": ["t.jsonl"], "strategies": ["tlsf"]}' >suite.json &&
            allocsim sweep suite.json -o results.json && cp results.json base.json && cp base.json history/1.json &&
            allocsim sweep suite.json --shard 1/1 -o shard.json)",
            {scratch.path(""), source_path("traces/samples/two_queues.jsonl"), plugin_spec("example_plugin")});
        REQUIRE(made.status == 0);
    }
    return scratch;
}

std::string input_checksums() {
    return run_script(R"(cd "$1" && find . -type f -exec cksum {} + | sort)", {inputs().path("")}).out;
}

void check_changes_nothing(const std::string& command, const std::string& reason) {
    const std::string before = input_checksums();
    const ProgramResult result = run_script(R"(cd "$1" && allocsim )" + command, {inputs().path("")});
    INFO(command);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has(reason));
    CHECK(input_checksums() == before);
}

} // namespace

TEST_CASE("no output replaces an input, under any of its names") {
    for (const char* command : {"convert t.jsonl ./history/../t.jsonl",
                                "convert t.jsonl link.csv",
                                "convert t.jsonl twin.jsonl",
                                "convert - t.jsonl <t.jsonl",
                                "convert t.jsonl - >>t.jsonl",
                                "replay t.jsonl --placements t.jsonl",
                                "replay link.csv --html t.jsonl",
                                "replay t.jsonl --costs costs.json --html costs.json",
                                "replay t.jsonl -s plugin:path=./lib.so --placements lib.so",
                                "compare t.jsonl --html t.jsonl",
                                "plan t.jsonl -o link.csv",
                                "shrink t.jsonl -o twin.jsonl",
                                "diff link.csv t.jsonl --markdown t.jsonl",
                                "fuzz -s plugin:path=./lib.so --junit lib.so",
                                "sweep suite.json -o suite.json",
                                "sweep suite.json --csv link.csv",
                                "check results.json --baseline base.json --junit base.json",
                                "check results.json --baseline base.json --markdown results.json",
                                "check results.json --baseline results.json --update",
                                "merge shard.json -o shard.json",
                                "record -o t.jsonl -- cat t.jsonl"}) {
        check_changes_nothing(command, "the output would replace the input");
    }
}

TEST_CASE("an output that cannot work is refused before the others appear") {
    const std::string before = input_checksums();
    const ProgramResult result = run_script(R"(cd "$1" && allocsim replay t.jsonl --placements new.csv --html "$2")",
                                            {inputs().path(""), std::string(300, 'a')});
    CHECK_THAT(result.err, has("too long"));
    CHECK(input_checksums() == before);
    std::filesystem::create_symlink("/dev/null", inputs().path("null.csv"));
    check_changes_nothing("convert t.jsonl null.csv --json", "name a plain file");
}

TEST_CASE("a recorded command may name standard output") {
    const Scratch scratch;
    const ProgramResult result =
        run_script(R"(allocsim record -o "$1" -- echo /dev/stdout | cat)", {scratch.path("t.jsonl")});
    CHECK_THAT(result.err, !has("would replace"));
}

TEST_CASE("two outputs never share a file or standard output") {
    for (const char* command :
         {"replay t.jsonl --html new --placements ./new", "sweep suite.json -o base.json --csv base.json",
          "replay t.jsonl --html base.json >>base.json"}) {
        check_changes_nothing(command, "both need the same file");
    }
    for (const char* command : {"replay t.jsonl --html - --placements /dev/stdout", "replay t.jsonl --html - --json",
                                "convert t.jsonl - --json"}) {
        check_changes_nothing(command, "both need standard output");
    }
}

} // namespace allocsim::test
