#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim::test {
namespace {

std::string everything_path() { return source_path("tests/data/everything.jsonl"); }

} // namespace

TEST_CASE("conversion between the native forms loses nothing") {
    const Trace trace = load_trace(everything_path()).trace;
    const char* name = GENERATE("t.jsonl", "t.jsonl.gz", "t.jsonl.zst", "t.atb", "t.atb.gz", "T.ATB.ZST");
    const Trace reread = load_saved(saved_as(trace, name)).trace;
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
            saved_as(load_saved(saved_as(load_saved(text).trace, "t.atb.zst")).trace, "t.jsonl") == text;
        CHECK(is_same);
    }
}

TEST_CASE("a .atb that is cut or altered anywhere is refused") {
    const std::string whole = saved_as(sketch("alloc a 8 t=1; free a after=0:1"), "t.atb");
    for (std::size_t at = 4; at < whole.size(); ++at) {
        std::string altered = whole;
        altered[at] = static_cast<char>(altered[at] ^ 0x10);
        CHECK_THROWS_WITH(load_saved(altered), has("byte ") && (has("damaged") || has("newer")));
        CHECK_THROWS_WITH(load_saved(whole.substr(0, at)), has("byte " + std::to_string(at)) && has("truncated"));
    }
    CHECK_THROWS_WITH(load_saved(whole + "x"), has("more bytes follow"));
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
    CHECK_THROWS_WITH(load_saved(saved_as(trace, "t.atb")), has("contradicts itself") && has(cause));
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
    CHECK_THROWS_WITH(load_saved(saved_as(trace, "t.atb")), has("contradicts itself") && has(cause));
}

TEST_CASE("a header may repeat a key that an event may not") {
    Trace trace = sketch("alloc a 8");
    trace.header.metadata = {{"name", "1"}, {"name", "2"}};
    CHECK(load_saved(saved_as(trace, GENERATE("t.atb", "t.jsonl"))).trace == trace);
}

} // namespace allocsim::test
