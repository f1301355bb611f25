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
            allocsim sweep suite.json --shard 1/1 -o shard.json &&
            cp "$4" rank0.pickle && printf '\200\2}(' >cut.pickle && head -c 2000 "$4" >cut.zst &&
            printf 'id,lower,upper,size\na,0,1,4\n' >buffers.csv && tar cf ranks.tar rank0.pickle &&
            echo 1,01:00:00.000000,allocate,0xa,9,0x0 >rmm.csv && echo old >locked.jsonl && cp base.json locked.json &&
            cp locked.jsonl run.cuda1.jsonl && chmod a-w locked.* run.cuda1.jsonl && ln -s locked.json to-locked)",
            {scratch.path(""), source_path("traces/samples/two_queues.jsonl"), plugin_spec("example_plugin"),
             source_path("traces/samples/h200_train.pickle.zst")});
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

TEST_CASE("no report replaces a recording, even a damaged one") {
    for (const std::string command :
         {"replay t.jsonl --html", "replay t.jsonl --placements", "compare t.jsonl --html",
          "diff t.jsonl t.jsonl --markdown", "fuzz --junit", "sweep suite.json -o", "sweep suite.json --csv",
          "check results.json --baseline base.json --junit", "check results.json --baseline base.json --markdown",
          "check results.json --baseline base.json --benchmark", "merge shard.json -o", "merge shard.json --csv",
          "dashboard history -o", "probe --backend host -o", "plan t.jsonl -o"}) {
        check_changes_nothing(command + " rank0.pickle", "rank0.pickle holds a trace");
    }
    for (const std::string file :
         {"t.jsonl", "link.csv", "buffers.csv", "rmm.csv", "cut.pickle", "cut.zst", "ranks.tar"}) {
        check_changes_nothing("replay rank0.pickle --html " + file, "which this output would replace");
    }
}

TEST_CASE("a trace replaces no foreign recording, and a plan only a plan") {
    for (const char* command : {"convert t.jsonl rmm.csv", "gen churn -o rmm.csv", "plan t.jsonl -o buffers.csv"}) {
        check_changes_nothing(command, "holds a trace");
    }
}

TEST_CASE("nothing replaces a protected file") {
    for (const char* command :
         {"replay t.jsonl --html locked.json", "replay t.jsonl --placements to-locked", "gen churn -o locked.jsonl",
          "convert t.jsonl locked.jsonl", "check results.json --baseline locked.json --update",
          "record -o locked.jsonl -- touch ran"}) {
        check_changes_nothing(command, "is write-protected");
    }
#ifdef ALLOCSIM_HARDWARE
    check_changes_nothing("record -o run.jsonl --device all -- touch ran", "run.cuda1.jsonl is write-protected");
#endif
}

TEST_CASE("every output replaces what it wrote before") {
    const Scratch scratch;
    const ProgramResult result = run_script(R"(cd "$1" && cp -R "$2"/{t.jsonl,suite.json,history} . && for _ in 1 2; do
        allocsim replay t.jsonl --html page.html --placements placed.csv.gz && allocsim plan t.jsonl -o plan.csv &&
        allocsim diff t.jsonl t.jsonl --markdown diff.md && allocsim sweep suite.json -o new.json --csv new.csv &&
        allocsim check new.json --baseline base.json --update --junit check.xml --markdown check.md --benchmark b.json &&
        allocsim dashboard history -o index.html && allocsim convert t.jsonl t.atb && allocsim convert t.jsonl t.csv &&
        { allocsim fuzz -s tlsf:defects=true -o found.jsonl --junit fuzz.xml; test $? = 1; } || exit; done)",
                                            {scratch.path(""), inputs().path("")});
    CHECK_THAT(result.err, !has("would replace"));
    CHECK(result.status == 0);
}

} // namespace allocsim::test
