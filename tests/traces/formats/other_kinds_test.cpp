#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "tests/traces/support/tables.hpp"
#include "traces/base/errors.hpp"

namespace allocsim::test {
namespace {

using namespace std::string_literals;

std::string refusal_of_kind(std::string_view bytes) {
    try {
        load_trace(Scratch().write("file", bytes));
    } catch (const InputError& error) {
        return error.what();
    }
    return "it was read";
}

std::string zip_holding(const std::string& name) { return "PK\x03\x04" + std::string(26, '\0') + name; }

} // namespace

TEST_CASE("a file of another kind is told what it is and what to do") {
    const auto [bytes, name, remedy] = GENERATE(table<std::string, const char*, const char*>({
        {zip_holding("model/data.pkl"
                     "ctorch._utils\n"),
         "model checkpoint", "_dump_snapshot"},
        {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.ctorch._utils\n", "model checkpoint",
         "_dump_snapshot"},
        {"\x80\x02"
         "ccollections\nOrderedDict\n",
         "saved model", "_dump_snapshot"},
        {"\x80\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"F32\"}}"s, "safetensors", "allocsim record"},
        {"{\0\0\0\0\0\0\0{\"w\":{\"dtype\":\"F32\"}}"s, "safetensors", "allocsim record"},
        {"NVIDIA Tegra Profiler Report 2025@1", "Nsight Systems", "allocsim record"},
        {"SQLite format 3\0"s, "Nsight Systems", "allocsim record"},
        {zip_holding("[Content_Types].xml"), "workbook", "as CSV"},
        {"\xff\xfe\xc7\0\4\0\xf2\0\x10\0\0\0"s, "PowerShell", "write the file itself"},
        {"\ufffdATB\r\n\x1a\r\n\1\0\0\0"s, "PowerShell", "write the file itself"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS", "git lfs pull"},
        {"[ 12][10:00:00:000001][debug ] ----- RMM LOG [PTDS DISABLED] -----\n", "debug log", "logging=True"},
        {"[[1700000000, 1700000005], [[0, 512], [0, 1024]]]", "export_memory_timeline", "export_chrome_trace"},
        {"<html><head><title>GPU Memory Timeline HTML</title>", "export_memory_timeline", "export_chrome_trace"},
        {R"({"traceEvents": [{"ph": "X", "name": "aten::add"}]})", "without memory events", "profile_memory=True"},
        {R"({"segments": [], "device_traces": [[]]})", "snapshot saved as JSON", "_dump_snapshot"},
        {"Traceback:\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", "out-of-memory error",
         "_record_memory_history"},
        {"hello\n", "line 1", "allocsim reads JSON Lines"},
    }));
    CHECK_THAT(refusal_of_kind(bytes), has(name) && has(remedy));
}

TEST_CASE("what allocsim writes beside traces never passes for one") {
    const char* command = GENERATE("replay t.jsonl --json >out", "replay t.jsonl >out", "info t.jsonl >out",
                                   "replay t.jsonl --placements out", "replay t.jsonl --html out",
                                   "sweep suite.json -o out", "sweep suite.json --csv out");
    const Scratch scratch;
    static_cast<void>(scratch.write("t.jsonl", read_bytes(source_path("traces/samples/two_queues.jsonl"))));
    static_cast<void>(scratch.write("suite.json", R"({"traces": ["t.jsonl"], "strategies": ["tlsf"]})"));
    REQUIRE(run_script(R"(cd "$1" && allocsim )"s + command, {scratch.path("")}).status == 0);
    CHECK_THROWS_AS(load_trace(scratch.path("out")), InputError);
}

TEST_CASE("a trace that quotes another kind of file is still a trace") {
    CHECK(refusal_of_kind(R"({"schema":1,"op":"mark","name":"CUDA out of memory. Tried to allocate"})") ==
          "it was read");
    CHECK(refusal_of_kind("GGUF model, NVIDIA-SMI 550\nid,lower,upper,size\na,0,1,4\n") == "it was read");
}

TEST_CASE("what only looks like a known table is told what it is") {
    CHECK_THROWS_WITH(load_saved("[ 12][10:00:00:000001][info  ] ----- RMM LOG BEGIN [PTDS DISABLED] -----\n"),
                      has("debug log") && has("logging=True"));
    CHECK_THROWS_WITH(load_saved("Event Type,Device ID,Address,Stream,Size (bytes),Free Memory,Total Memory,Current "
                                 "Allocs,Start,End,Elapsed,Location\nAlloc,0,0xa,0,8,0,0,1,0.1,0.2,0.1,a.cu:1\n"),
                      has("2019") && has("logging=True"));
    CHECK_THROWS_WITH(load_saved("\na,0,1,4\n"), has("line 2") && has("not a CSV header"));
    CHECK_THROWS_WITH(load_saved("title\nid,lower,size\n"), has("line 2") && has("no column 'upper'"));
    CHECK_THROWS_WITH(load_saved("id,lower,upper,end,size\n"), has("both 'upper' and 'end'"));
    CHECK_THROWS_WITH(load_saved(kRmmHeader), has("empty"));
    CHECK_THROWS_WITH(load_saved(kBuffersHeader), has("empty"));
    for (const std::string start : {"<html><pre>\n", "\x80\n"}) {
        CHECK_THROWS(load_saved(start + kBuffersHeader + "a,0,1,4\n"));
    }
}

TEST_CASE("a folder is called a folder") { CHECK_THROWS_WITH(load_trace(Scratch().path("")), has("a folder")); }

} // namespace allocsim::test
