#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"
#include "tests/traces/support/saved_files.hpp"

namespace allocsim::test {
namespace {

constexpr const char* kAlloc = R"({"op":"alloc","id":1,"size":8})"
                               "\n";

} // namespace

TEST_CASE("how a file was saved changes nothing") {
    const Trace clean = read_lines(R"({"op":"alloc","id":1,"size":8,"t":5})"
                                   "\n"
                                   R"({"op":"free","id":1,"after":[[0,2]]})"
                                   "\n")
                            .trace;
    const std::string first = GENERATE(as<std::string>{}, R"({"t":5,"size":8,"id":1,"op":"alloc"})",
                                       R"(  { "op" : "alloc" ,	"id": 1, "size": 8.0, "t": 5, "tag": null } )",
                                       R"({"\u006fp":"alloc","id":1,"size":8,"t":5,"name":[{"x":1e999}],"é":-0.5})");
    const std::string start = GENERATE(as<std::string>{}, "", "\xef\xbb\xbf", "\n \r\n");
    const std::string newline = GENERATE(as<std::string>{}, "\n", "\r\n", "\n\n\t\n");
    for (const std::string& end : {std::string(), newline}) {
        const LoadedTrace loaded = load_saved(std::string(start).append(first).append(newline) +
                                              R"({"after": [[0, 2]], "op": "free", "id": 1, "t": 4})" + end);
        CHECK(loaded.trace == clean);
        CHECK(loaded.warnings.empty());
    }
}

TEST_CASE("a bad line is named with its cause") {
    const auto [line, cause] = GENERATE(table<const char*, const char*>({
        {R"({"op":"alloc","id":2,"size":8)", "malformed JSON"},
        {R"({"op":"trim"} {"op":"trim"})", "malformed JSON"},
        {R"({"op":"trim","x":[1,,2]})", "malformed JSON"},
        {R"({"op":"trim","x":tru})", "'tru' is not a JSON value"},
        {"{\"op\":\"mark\",\"name\":\"\xff\"}", "not valid UTF-8"},
        {"[1]", "does not start with '{'"},
        {R"({"op":"alloc","id":2,"size":-8})", R"("size" is '-8', which is negative)"},
        {R"({"op":"alloc","id":2,"size":8.5})", "fractional"},
        {R"({"op":"alloc","id":2,"size":18446744073709551616})", "overflows"},
        {R"({"op":"alloc","id":2,"size":1e30})", "below 2^64"},
        {R"({"op":"alloc","id":2,"size":"eight"})", "not a number"},
        {R"({"op":"alloc","id":2})", R"("size" is missing)"},
        {R"({"op":"alloc","id":2,"size":8,"size":9})", "given twice"},
        {R"({"op":"alloc","id":2,"size":8,"align":0})", "not an alignment"},
        {R"({"op":"alloc","id":[2],"size":8})", "not an id"},
        {R"({"op":"alloc","id":1,"size":8})", "id 1, which is already live"},
        {R"({"op":"free","id":"1"})", "id '1', which is not live"},
        {R"({"op":"free","id":1,"after":[0,1]})", "[queue, value] pairs"},
        {R"({"op":"free","id":1,"after":[[0,[]]]})", "not a number"},
        {R"({"op":"signal","queue":-1,"value":1})", "negative"},
        {R"({"op":"aloc","id":2,"size":8})", "did you mean 'alloc'"},
        {R"({"id":2})", R"("op" is missing)"},
        {R"({"format":"allocsim","version":1})", "first line only"},
    }));
    CHECK_THROWS_WITH(read_lines(std::string(kAlloc) + "\n" + line + "\n" + kAlloc), has("line 3: ") && has(cause));
}

TEST_CASE("a cut-off last line is dropped with a warning and any other fault there is an error") {
    const std::string last = R"({"op":"alloc","id":"a\"}","size":80,"stack":[{"f":1}]})";
    for (std::size_t length = 1; length < last.size(); ++length) {
        const LoadedTrace loaded = read_lines(kAlloc + last.substr(0, length));
        CHECK(loaded.trace.events.size() == 1);
        CHECK(loaded.trace.header.cut_off == "line 2, the last of the recording, is cut off and was dropped");
    }
    CHECK_THROWS_WITH(read_lines(kAlloc + std::string(R"({"op":"trim",})")), has("line 2: malformed"));
    CHECK_THROWS_WITH(read_lines(kAlloc + std::string(R"({"op":"trim" "t":1})")), has("line 2: malformed"));
    CHECK_THROWS_WITH(read_lines(kAlloc + std::string(R"({"op":"trim" oops)")), has("line 2: malformed"));
    CHECK_THROWS_WITH(read_lines(kAlloc + std::string("oops")), has("line 2: malformed"));
}

TEST_CASE("the free of a request that failed in the recording is dropped") {
    CHECK(sketch("alloc a 8 failed=true; free a; alloc a 8; free a").events.size() == 3);
    CHECK_THROWS_WITH(sketch("alloc a 8 failed=true; free a; free a"), has("line 3"));
}

TEST_CASE("a file without events or of another version is refused by name") {
    CHECK_THROWS_WITH(load_saved(""), has("empty"));
    CHECK_THROWS_WITH(load_saved("\xef\xbb\xbf\n\n"), has("empty"));
    CHECK_THROWS_WITH(load_saved(R"({"format":"allocsim","version":1})"), has("empty"));
    CHECK_THROWS_WITH(load_saved(R"({"op":"al)"), has("line 1"));
    CHECK_THROWS_WITH(load_saved(R"({"format":"allocsim","version":2})"), has("version 2 is newer"));
    CHECK_THROWS_WITH(load_saved(R"({"op":"trim","x":)" + std::string(5000, '[') + "}\n"), has("nested"));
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

TEST_CASE("a key in capitals means the same whatever the lines above it") {
    const std::string above = GENERATE(as<std::string>{}, "", "{\"op\":\"trim\"}\n", "{\"Op\":\"trim\"}\n");
    check_reads_like(above + R"({"op":"alloc","id":1,"size":8,"Queue":2,"FAILED":true})",
                     above + R"({"op":"alloc","id":1,"size":8,"queue":2,"failed":true})");
    check_reads_like(above + R"({"op":"alloc","id":1,"Size":9,"size":8,"Thread":2})",
                     above + R"({"op":"alloc","id":1,"size":8})");
    CHECK_THROWS_WITH(load_saved(above + R"({"op":"alloc","id":1,"Size":8,"SIZE":9})"), has("given twice"));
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

} // namespace allocsim::test
