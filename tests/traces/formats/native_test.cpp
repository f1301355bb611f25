#include "tests/support/files.hpp"
#include "tests/support/property.hpp"
#include "tests/support/traces.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/json/json_scanner.hpp"

#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

using nlohmann::json;

constexpr const char* kAlloc = R"({"op":"alloc","id":1,"size":8})"
                               "\n";

std::string everything_path() { return source_path("tests/data/everything.jsonl"); }

LoadedTrace load_bytes(std::string_view bytes) { return load_trace(Scratch().write("trace", bytes)); }

std::string saved_as(const Trace& trace, std::string_view name) {
    const Scratch scratch;
    save_trace(trace, scratch.path(name));
    return read_bytes(scratch.path(name));
}

json to_json(const JsonValue& value) {
    if (value.type == JsonValue::Type::String) {
        return value.content;
    }
    if (value.type != JsonValue::Type::Object && value.type != JsonValue::Type::Array) {
        return value.is_plain_unsigned ? json(value.number) : json::parse(value.source);
    }
    json container = value.type == JsonValue::Type::Object ? json::object() : json::array();
    for (const JsonValue& child : value) {
        (container.is_object() ? container[std::string(child.key)] : container.emplace_back()) = to_json(child);
    }
    RC_ASSERT(json::parse(value.source) == container);
    return container;
}

} // namespace

TEST_CASE("conversion between the native forms loses nothing") {
    const Trace trace = load_trace(everything_path()).trace;
    const char* name = GENERATE("t.jsonl", "t.jsonl.gz", "t.jsonl.zst", "t.atb", "t.atb.gz", "T.ATB.ZST");
    const Trace reread = load_bytes(saved_as(trace, name)).trace;
    CHECK(reread == trace);
    CHECK(saved_as(reread, "t.jsonl") == read_bytes(everything_path()));
}

TEST_CASE("a stored .atb of version 1 opens whole") {
    CHECK(load_trace(source_path("tests/data/everything.v1.atb")).trace == load_trace(everything_path()).trace);
}

TEST_CASE("generated traces longer than any buffer survive both forms") {
    for (const Workload& workload : workloads()) {
        const std::string text = saved_as(generate(workload.name, 1, 12'000), "t.jsonl");
        const bool is_same =
            saved_as(load_bytes(saved_as(load_bytes(text).trace, "t.atb.zst")).trace, "t.jsonl") == text;
        CHECK(is_same);
    }
}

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
        const LoadedTrace loaded = load_bytes(std::string(start).append(first).append(newline) +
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
        CHECK(loaded.warnings == std::vector<std::string>{"line 2, the last, is cut off and was dropped"});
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
    CHECK_THROWS_WITH(load_bytes(""), has("empty"));
    CHECK_THROWS_WITH(load_bytes("\xef\xbb\xbf\n\n"), has("empty"));
    CHECK_THROWS_WITH(load_bytes(R"({"format":"allocsim","version":1})"), has("empty"));
    CHECK_THROWS_WITH(load_bytes(R"({"op":"al)"), has("line 1"));
    CHECK_THROWS_WITH(load_bytes(R"({"format":"allocsim","version":2})"), has("version 2 is newer"));
    CHECK_THROWS_WITH(load_bytes(R"({"op":"trim","x":)" + std::string(5000, '[') + "}\n"), has("nested"));
}

TEST_CASE("the JSON parsers accept and read exactly what nlohmann does") {
    check_property(12, [](Choices& choices) {
        std::string text =
            choices.among({R"({"op":"free","id":1234567890123,"after":[[0,1],[20,345678901]],"t":0})",
                           R"({"a": "long enough for two words", "": [1, "x"], "n": 9999999999999999999})",
                           R"({"a":{"b":[true,null,-1.5]},"c":"\n\u00e9","d":[],"e":"\", ","f":["\",",1]})"});
        while (choices.has_more()) {
            constexpr std::string_view kAlphabet = "{}[]\",:\\ \t0189/-.a\x01\x7f\xc3";
            const std::size_t at = choices.below(text.size());
            const std::string inserted(choices.below(2), kAlphabet[choices.below(kAlphabet.size())]);
            text.replace(at, choices.below(2), inserted);
        }
        const json expected = json::parse(text, nullptr, false);
        JsonDocument document;
        if (expected.is_object()) {
            RC_ASSERT(to_json(document.parse(text)) == expected);
            RC_ASSERT(json_value_length(trim(text)) == trim(text).size());
        } else {
            RC_ASSERT_THROWS_AS(document.parse(text), JsonSyntaxError);
        }
    });
}

TEST_CASE("a .atb that is cut or altered anywhere is refused") {
    const std::string whole = saved_as(sketch("alloc a 8 t=1; free a after=0:1"), "t.atb");
    for (std::size_t at = 4; at < whole.size(); ++at) {
        std::string altered = whole;
        altered[at] = static_cast<char>(altered[at] ^ 0x10);
        CHECK_THROWS_WITH(load_bytes(altered), has("byte ") && (has("damaged") || has("newer")));
        CHECK_THROWS_WITH(load_bytes(whole.substr(0, at)), has("byte " + std::to_string(at)) && has("truncated"));
    }
    CHECK_THROWS_WITH(load_bytes(whole + "x"), has("more bytes follow"));
}

TEST_CASE("a .atb with right checksums and wrong content is refused") {
    const auto [event, cause] = GENERATE(table<Event, const char*>({
        {{.subject = 7, .op = Op::Free}, "not live"},
        {{.amount = kMaxUint64, .detail = 2, .op = Op::Free}, "frontier is missing"},
        {{.op = Op::Alloc}, "slot is taken"},
        {{.subject = 1, .detail = 9, .op = Op::Alloc}, "details are missing"},
        {{.subject = 1, .op = Op::Alloc}, "differ in number"},
        {{.queue = QueueId{1}, .op = Op::Signal}, "queue is unknown"},
        {{.subject = 9, .op = Op::Mark}, "name is missing"},
        {{.op = Op::Driver}, "driver call is invalid"},
        {{.op = Op{99}}, "op is unknown"},
    }));
    Trace trace = sketch("alloc a 8");
    trace.events.push_back(event);
    CHECK_THROWS_WITH(load_bytes(saved_as(trace, "t.atb")), has("contradicts itself") && has(cause));
}

TEST_CASE("a .atb that JSON Lines could not express is refused") {
    Trace trace = read_lines(R"({"format":"allocsim","start_state":{"segments":[{"addr":0,"size":8,"blocks":[)"
                             R"({"id":-1,"addr":0,"size":8,"length":8}]}]}}
                                {"op":"alloc","id":"a","size":8,"queue":1,"t":1}
                                {"op":"alloc","id":"b","size":8})")
                      .trace;
    const auto [spoil, cause] = GENERATE(table<void (*)(Trace&), const char*>({
        {+[](Trace& t) { t.name_values[2] = t.name_values[1]; }, "two live blocks have the same id"},
        {+[](Trace& t) { t.name_values[0] = 0; }, "an id is invalid"},
        {+[](Trace& t) { t.name_values[1] = 0; }, "an id is invalid"},
        {+[](Trace& t) { t.texts[2] = t.texts[1]; }, "a text is listed twice"},
        {+[](Trace& t) { t.texts[0] = "a"; }, "the first text"},
        {+[](Trace& t) { t.texts.clear(); }, "the first text"},
        {+[](Trace& t) { t.queue_labels[1] = 0; }, "a queue is listed twice"},
        {+[](Trace& t) { t.times[1] = t.times[2] = Nanos{}; }, "all are 0"},
        {+[](Trace& t) { t.times[0] = Nanos{1}; }, "a start block has a time"},
        {+[](Trace& t) { t.header.metadata.emplace_back("op", "1"); }, "would make the header an event"},
    }));
    spoil(trace);
    CHECK_THROWS_WITH(load_bytes(saved_as(trace, "t.atb")), has("contradicts itself") && has(cause));
}

TEST_CASE("a header may repeat a key that an event may not") {
    Trace trace = sketch("alloc a 8");
    trace.header.metadata = {{"name", "1"}, {"name", "2"}};
    CHECK(load_bytes(saved_as(trace, GENERATE("t.atb", "t.jsonl"))).trace == trace);
}

TEST_CASE("a damaged archive is reported as such and joined archives are read whole") {
    const char* name = GENERATE("t.jsonl.gz", "t.jsonl.zst", "t.atb.zst");
    const std::string whole = saved_as(generate("churn", 1, 20'000), name);
    for (const std::size_t at : {whole.size() / 7, whole.size() / 2, whole.size() - 2}) {
        std::string altered = whole;
        altered[at] = static_cast<char>(~altered[at]);
        CHECK_THROWS_WITH(load_bytes(altered), has("archive is damaged") && has("byte "));
        CHECK_THROWS_WITH(load_bytes(whole.substr(0, at)), has("archive is damaged: it is truncated"));
    }
    const Scratch scratch;
    const bool is_doubled = read_content(scratch.write("twice", whole + whole)).size() ==
                            2 * read_content(scratch.write("once", whole)).size();
    CHECK(is_doubled);
}

} // namespace allocsim::test
