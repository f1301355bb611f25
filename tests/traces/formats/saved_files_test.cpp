#include "sim/engine/devices/costs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/io/output.hpp"

#include <array>

namespace allocsim::test {
namespace {

constexpr const char* kCleanEvents = R"({"format":"allocsim","version":1,"capacity":4096}
{"op":"alloc","id":"7","size":1024,"queue":3,"addr":255,"t":5}
{"op":"alloc","id":7,"size":8,"failed":true,"stack":[{"Name":"f"}]}
{"op":"free","id":"7","after":[[3,2]]}
)";
constexpr const char* kCleanProfile = R"({"traceEvents": [
{"name": "[memory]", "ts": 1.5, "args": {"Bytes": 512, "Addr": 64, "Device Type": 1, "Device Id": 0}},
{"name": "[memory]", "ts": 2.5, "args": {"Bytes": -512, "Addr": 64, "Device Type": 1, "Device Id": 0}}
]}
)";
constexpr const char* kCleanLog = "Thread,Time,Action,Pointer,Size,Stream\n1,01:00:00.000000,allocate,0xa,9,0x0\n";
constexpr const char* kCleanBuffers = "id,lower,upper,size\na,0,2,10\nb,1,3,20\n";

LoadedTrace load_saved(std::string_view bytes) { return load_trace(Scratch().write("saved", bytes)); }

using Edits = std::vector<std::pair<std::string, std::string>>;

std::string edited(std::string text, const Edits& edits) {
    for (const auto& [from, to] : edits) {
        REQUIRE_THAT(text, has(from));
        for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
            text.replace(at, from.size(), to);
        }
    }
    return text;
}

void check_reads_like(const std::string& saved, const std::string& clean) {
    INFO(saved.substr(0, 500));
    const LoadedTrace loaded = load_saved(saved);
    const LoadedTrace expected = load_saved(clean);
    CHECK(loaded.trace == expected.trace);
    CHECK(loaded.warnings == expected.warnings);
}

template <class Units>
std::string wide_bytes(const Units& units, std::size_t width = 2, bool is_big_endian = false) {
    std::string bytes;
    for (const auto unit : units) {
        for (std::size_t byte = 0; byte < width; ++byte) {
            bytes +=
                static_cast<char>(static_cast<std::uint32_t>(unit) >> (8 * (is_big_endian ? width - 1 - byte : byte)));
        }
    }
    return bytes;
}

/// As PowerShell's `>` saves ASCII text.
std::string redirected(const std::string& text) { return "\xff\xfe" + wide_bytes(edited(text, {{"\n", "\r\n"}})); }

} // namespace

TEST_CASE("each text format reads the same in every encoding and with any line ends") {
    const std::string clean = GENERATE(as<std::string>{}, kCleanEvents, kCleanProfile, kCleanLog, kCleanBuffers);
    for (const std::size_t width : {2U, 4U}) {
        for (const bool is_big_endian : {false, true}) {
            const std::string bytes = wide_bytes(clean, width, is_big_endian);
            check_reads_like(bytes, clean);
            check_reads_like(wide_bytes(std::array{0xfeff}, width, is_big_endian) + bytes, clean);
        }
    }
    check_reads_like(redirected(clean), clean);
    check_reads_like(redirected(clean) + '\n', clean);
    check_reads_like(edited(clean, {{"\n", "\r"}}), clean);
    check_reads_like("```\n" + clean + "```\n", clean);
    check_reads_like("# run 3, {final}\n\n" + clean, clean);
}

TEST_CASE("UTF-16 is read inside an archive and from standard input") {
    const Scratch scratch;
    const std::string path = scratch.path(GENERATE("t.gz", "t.zst", "t"));
    const std::unique_ptr<Output> output = open_output(path);
    output->write(redirected(kCleanEvents));
    output->commit();
    const ProgramResult result = run_script(R"(cat "$1" | allocsim convert - -)", {path});
    CHECK(result.out == run_program({"convert", scratch.write("clean", kCleanEvents), "-"}).out);
    CHECK(result.status == 0);
}

TEST_CASE("a UTF-16 character is whole wherever a buffer ends") {
    // One space more moves every pair across the ends of the buffers.
    const std::size_t spaces = GENERATE(0U, 1U);
    std::u16string wide = u"\ufeff" + std::u16string(spaces, u' ') + uR"({"op":"mark","name":")" + u"\u00e9\u4e2d";
    std::string name = "\u00e9\u4e2d";
    for (int count = 0; count < 50'000; ++count) {
        wide += u"\U0001F600";
        name += "\U0001F600";
    }
    const bool is_same = load_saved(wide_bytes(wide + u"\"}\n")).trace.texts.back() == name;
    CHECK(is_same);
}

TEST_CASE("UTF-16 that is cut off or damaged says so") {
    for (const char* clean : {kCleanEvents, kCleanBuffers}) {
        const std::string whole = redirected(clean);
        const LoadedTrace loaded = load_saved(whole.substr(0, whole.size() - 5));
        REQUIRE(loaded.warnings.size() == 1);
        CHECK_THAT(loaded.warnings[0], has("cut off"));
    }
    CHECK_THROWS_WITH(load_saved("\xff\xfe" + wide_bytes(std::array{0x7b, 0xd800, 0x22})),
                      has("byte 4") && has("UTF-16"));
}

TEST_CASE("events as a person or another tool writes them read like clean ones") {
    const Edits edits = GENERATE(values<Edits>({
        {{R"("alloc")", R"("Alloc")"}, {R"("free")", R"(" FREE ")"}},
        {{R"("op")", R"("Op")"}, {"queue", "Queue"}, {"after", "AFTER"}, {R"("t")", R"(" T ")"}},
        {{"size", "Size"}, {"after", "After"}},
        {{"format", "Format"}, {"allocsim", "AllocSim"}, {"capacity", "Capacity"}, {"queue", "QUEUE"}},
        {{"1024", R"("1024")"}, {":1,", R"(:"1",)"}, {"[3,2]", R"([" 3 ","2.0"])"}, {"true", R"("True")"}},
        {{"1024", "1.024E+03"}, {"255", R"("0xFF")"}, {"4096", "4096.0"}},
        {{"}\n{", "}\n// a remark\n\xef\xbb\xbf{"}},
        {{"5}\n", "5}\r"}, {"4096}\n", "4096}\r\r"}},
        {{R"({"format")", "[\n  {\"format\""}, {"}\n{", "},\n  {"}, {"]]}\n", "]]}\n]\n"}},
        {{"{\"", "{\n  \""}, {",\"", ",\n  \""}},
    }));
    check_reads_like(edited(kCleanEvents, edits), kCleanEvents);
}

TEST_CASE("lines that end in CR alone are counted across any number of buffers") {
    std::string lines;
    for (int count = 0; count < 30'000; ++count) {
        lines += "{\"op\":\"trim\"}\r";
    }
    CHECK(load_saved(lines).trace.events.size() == 30'000);
    CHECK_THROWS_WITH(load_saved(lines + "{\"op\":\"free\",\"id\":1}\r" + lines), has("line 30001: free of id 1"));
    check_reads_like("{\"op\":\r\"trim\"}\n", R"({"op":"trim"})");
}

TEST_CASE("a title above the events is passed over with a warning, and the end of an event is not") {
    const LoadedTrace loaded = load_saved(std::string("Run 3, final\n") + kCleanEvents);
    CHECK(loaded.trace == load_saved(kCleanEvents).trace);
    CHECK(loaded.warnings == std::vector<std::string>{"passed over 1 line of other text above the first event"});
    CHECK_THROWS_WITH(load_saved("Run 3\n\n{\"op\":\"free\"}\n"), has("line 3"));
    CHECK_THROWS_WITH(load_saved("ze\":8}\n{\"op\":\"trim\"}\n"), has("line 1: malformed JSON"));
}

TEST_CASE("in a file with keys in lower case, one in capitals stays unknown, with a warning if it would matter") {
    const Trace plain = load_saved(R"({"op":"alloc","id":1,"size":8})").trace;
    const LoadedTrace doubtful = load_saved(R"({"op":"alloc","id":1,"size":8,"Queue":2})");
    CHECK(doubtful.trace == plain);
    REQUIRE(doubtful.warnings.size() == 1);
    CHECK_THAT(doubtful.warnings[0], has("'Queue' is unknown"));
    check_reads_like(R"({"op":"alloc","id":1,"size":8,"Size":9,"Thread":2})", R"({"op":"alloc","id":1,"size":8})");
}

TEST_CASE("what cannot be read for sure is refused with its cause") {
    const auto [line, cause] = GENERATE(table<const char*, const char*>({
        {R"({"op":"alloc","id":1,"size":"1.05E+06"})", "lost digits"},
        {R"({"op":"alloc","id":1,"size":1.05E+06})", "lost digits"},
        {R"({"op":"alloc","id":1,"size":"1.000"})", "thousands separator"},
        {R"({"op":"alloc","id":1,"size":"4 KB"})", "no unit"},
        {R"({"op":"alloc","id":1,"size":"-8"})", "negative"},
        {R"({"op":"alloc","id":1,"size":""})", "not a number"},
        {"{\"op\":\"mark\",\"name\":\"caf\xe9\"}", "Windows-1252"},
        {"{'op': 'trim'}", "json.dumps"},
        {"{\u201cop\u201d:\u201ctrim\u201d}", "curly quotes"},
        {R"({"op":"trim",})", "a comma follows the last item"},
        {R"({"op":"trim","t":NaN})", "no NaN"},
        {R"({"op":"mark","name":"C:\data"})", "backslash"},
        {R"({"op":"trim"} // why)", "a line of its own"},
    }));
    CHECK_THROWS_WITH(load_saved(std::string(kCleanEvents) + line + '\n'), has("line 5: ") && has(cause));
}

TEST_CASE("a profile may have quoted numbers, keys in other case and a title") {
    check_reads_like(edited(kCleanProfile, {{": 512", R"(: "512")"}, {"-512", R"("-512")"}, {"1.5", R"("1.5")"}}),
                     kCleanProfile);
    check_reads_like(edited(kCleanProfile, {{"traceEvents", "TraceEvents"}, {"Addr", "addr"}, {"name", "Name"}}),
                     kCleanProfile);
    check_reads_like(std::string("Profile of run 3\n") + kCleanProfile, kCleanProfile);
}

TEST_CASE("a table may have spaces as separators, and empty fields past its header") {
    for (const std::string clean : {kCleanLog, kCleanBuffers}) {
        check_reads_like(edited(clean, {{",", "   "}, {"\n", " \n "}}), clean);
        check_reads_like(edited(clean, {{",", "|"}}), clean);
        check_reads_like(edited(clean, {{"0\n", "0,,\n"}}), clean);
    }
    check_reads_like(std::string("id and size from start to end\n") + kCleanBuffers, kCleanBuffers);
    CHECK_THROWS_WITH(load_saved("id,lower,upper,size,alignment\na,0,1,4,096,\n"), has("6 fields"));
}

TEST_CASE("a cost file reads the same however it was saved") {
    const Scratch scratch;
    const std::string saved = "Costs of our GPU\n{\"Version\": \"1\",\n// measured\n\"Map\": {\"BASE_NS\": \"7\", "
                              "\"per_mib_ns\": 10.0}}\n";
    for (const std::string& bytes : {saved, redirected(saved), edited(saved, {{"\n", "\r"}})}) {
        CHECK(load_costs(scratch.write("c.json", bytes)).of(CallKind::Map, 2_MiB) == Nanos{27});
    }
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", "// ours\n{\"map\": {},\n}")),
                      has("line 3, column 1") && has("comma"));
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", kCleanEvents)), has("as a trace does"));
    CHECK_THROWS_WITH(load_costs(source_path("tests/data/everything.v1.atb")), has("binary"));
}

TEST_CASE("a suite and a baseline read the same however they were saved") {
    const Scratch scratch;
    static_cast<void>(scratch.write("t.jsonl", kCleanEvents));
    const std::string clean = R"({"traces": ["t.jsonl"], "strategies": ["tlsf"], "capacities": [4096]})"
                              "\n";
    const std::string saved =
        redirected("# nightly\n" + edited(clean, {{"traces", "Traces"}, {"tlsf", "TLSF"}, {"4096", R"("4096")"}}));
    const ProgramResult expected = run_program({"sweep", scratch.write("clean.json", clean), "--json"});
    REQUIRE(expected.status == 0);
    CHECK(run_program({"sweep", scratch.write("saved.json", saved), "--json"}).out == expected.out);
    const std::string baseline = redirected(edited(expected.out, {{"events", "Events"}}));
    CHECK(run_program(
              {"check", scratch.write("new.json", expected.out), "--baseline", scratch.write("old.json", baseline)})
              .status == 0);
}

TEST_CASE("what may have been meant otherwise is read with a warning") {
    const std::string buffers = kCleanBuffers;
    const std::string log = kCleanLog;
    const std::string row = "1,01:00:01.000000,allocate,0xb,9,0x0";
    const std::string alloc = R"({"op":"alloc","id":1,"size":4)";
    const Edits cases{
        {buffers + "# c,0,5,100\n", "line 4, started like a comment"},
        {log + "# " + row + "\n", "line 3, started like a comment"},
        {log + "1,01:00:00.500000,free,0xa,9,0x0" + row + "\n", "line 3, was damaged"},
        {"1,01:00:00.000000,alocate,0xa,9,0x0\n" + row + "\n", "line 1, was damaged"},
        {"id,lower,upper,size,note\na,0,5,4,\"open\nb,0,5,8,x\nc,0,5,9,3.5\"\n", "line 3, lay inside quotes"},
        {alloc + R"(,"Failed":true})", "if 'failed' is meant"},
        {alloc + R"(,"alignment":512})", "if 'align' is meant"},
        {alloc + R"(,"stream":3})", "if 'queue' is meant"},
        {R"({"format":"allocsim","Capacity":100})" + ("\n" + alloc) + "}", "if 'capacity' is meant"},
        {edited(std::string(50, '.'), {{".", "hello\n"}}) + alloc + "}", "50 lines of other text"}};
    for (const auto& [saved, warning] : cases) {
        INFO(saved);
        const std::vector<std::string> warnings = load_saved(saved).warnings;
        REQUIRE(warnings.size() == 1);
        CHECK_THAT(warnings[0], has(warning));
    }
}

TEST_CASE("a printed table reads, and a mixture of files names its cause") {
    check_reads_like("|id|lower|upper|size|\n|:--|---|---|--:|\n|a|0|2|10|\n|b|1|3|20|\n", kCleanBuffers);
    check_reads_like("id,lower,upper,size,align\na,0,5,4,256\n", "id,lower,upper,size,alignment\na,0,5,4,256\n");
    CHECK_THROWS_WITH(load_saved(std::string(kCleanBuffers) + kCleanBuffers), has("line 4") && has("repeated"));
    CHECK_THROWS_WITH(load_saved(edited(kCleanBuffers, {{"id", "id\u00a0"}})), has("no-break"));
    CHECK_THROWS_WITH(load_saved(kCleanEvents + wide_bytes(std::string("{\"op\":\"trim\"}\r\n"))), has("UTF-16"));
    for (const std::string& appended :
         {std::string("c,1,3,2\n"), std::string("c,1,3,20\n"), std::string("c,1,3,20\r\n"),
          edited(std::string(1000, '.'), {{".", "c,1,3,20\n"}})}) {
        CHECK_THROWS_WITH(load_saved(redirected(kCleanBuffers) + appended),
                          has("byte " + std::to_string(redirected(kCleanBuffers).size())) && has("goes on as UTF-8"));
    }
    // These characters have the bytes of a comma and a line end.
    CHECK(load_saved(redirected(kCleanBuffers) + wide_bytes(std::u16string(u"本上,1,3,20\n"))).trace.events.size() ==
          6);
}

} // namespace allocsim::test
