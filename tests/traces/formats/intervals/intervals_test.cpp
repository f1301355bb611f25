#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "tests/traces/support/tables.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/summary.hpp"
#include <fmt/format.h>

namespace allocsim::test {
namespace {

LoadedTrace load_buffers(const std::string& rows) { return load_saved(kBuffersHeader + rows); }

std::string as_intervals(const Trace& trace) {
    const Scratch scratch;
    save_trace(trace, scratch.path("t.csv.zst"));
    return read_content(scratch.path("t.csv.zst"));
}

} // namespace

TEST_CASE("intervals free before they allocate and then go by row") {
    const LoadedTrace loaded = load_buffers("z,3,4,1\n007,-2,3,2\n7,3,4,3\ny,0,3,0\n");
    CHECK(loaded.format == "minimalloc");
    CHECK(events_of(loaded) == "+007:2@0 +y:0@2 -007@5 -y@5 +z:1@5 +7:3@5 -z@6 -7@6");
    CHECK(events_of(load_buffers("a,-9223372036854775808,9223372036854775807,1")) == "+a:1@0 -a@18446744073709551615");
}

TEST_CASE("end is inclusive and so is upper on request") {
    const std::string expected = "+a:8@1 -a@3 +a:8@5 -a@10";
    const std::string with_end = "size,note,end,begin,buffer_id,gaps,hint\n8,\"two\nlines\",9,1,a,3-4,-1\n";
    CHECK(events_of(load_saved(with_end)) == expected);
    CHECK(events_of(load_saved(with_end, {.inclusive_upper = true})) == expected);
    const std::string with_upper = "buffer,start,upper,size,gaps\na,1,9,8,3-4\n";
    CHECK(events_of(load_saved(with_upper, {.inclusive_upper = true})) == expected);
    CHECK(events_of(load_saved(with_upper)) == "+a:8@1 -a@3 +a:8@4 -a@9");
}

TEST_CASE("a gap frees its buffer unless it has a window") {
    const LoadedTrace loaded = load_saved("id,lower,upper,size,gaps\na,-9,9,8,5-9 -9--7 0-2  1-3 3-4@0:4 4-4\n");
    CHECK(events_of(loaded) == "+a:8@0 -a@7 +a:8@10 -a@12");
    CHECK_THAT(warnings_of(loaded), has("whole buffer is held"));
}

TEST_CASE("doubtful interval rows are read with a warning") {
    const LoadedTrace loaded = load_buffers("a,0,2,1\na,1,2,2\nb,5,5,4\nTotal,6,9,7\nc,1,");
    CHECK(events_of(loaded) == "+a:1@0 +a#2:2@1 -a@2 -a#2@2");
    CHECK_THAT(warnings_of(loaded), has("line 3, repeated an id") && has("line 4, had an empty lifetime") &&
                                        has("line 5 is the total") &&
                                        has("line 6, the last of the recording, is cut off"));
    CHECK_THROWS_WITH(load_buffers("a,1,1,8\n"), has("--inclusive-upper"));
}

TEST_CASE("a number is read exactly or not at all") {
    CHECK(events_of(load_buffers("caf\xe9,0.0,1.00,1.024E+03\n")) == "+caf\\xe9:1024@0 -caf\\xe9@1");
    const auto [row, cause] = GENERATE(table<const char*, const char*>({
        {"a,0,9,1.05E+06,,", "may have lost digits"},
        {"a,0,9,1.000,,", "size '1.000' is not a whole number"},
        {"a,0,9,\"1,024\",,", "is not a whole number"},
        {"a,0,9,1,024,,", "has 7 fields"},
        {"a,0.5,9,1,,", "lower '0.5' is not a whole number"},
        {"a,0,9,18446744073709551616,,", "does not fit"},
        {"a,9223372036854775808,9,1,,", "does not fit"},
        {"a,0,9223372036854775807,1,,", "no time comes after it"},
        {"a,,9,1,,", "lower is empty"},
        {"a,5,3,1,,", "is before the buffer's start"},
        {"a,0,9,1,0,", "is not an alignment"},
        {"a,0,9,1,,3-Apr", "is not a gap"},
        {"a,0,9,1,,3-", "is not a gap"},
        {"a,0,9,1,,3-12", "is not a span of the buffer's lifetime"},
        {"a,0,9,1,,3-4@0:2", "range of the buffer's bytes"},
        {"\"a,0,9,1,,", "quote is opened and not closed"},
    }));
    CHECK_THROWS_WITH(load_saved(fmt::format("id,lower,end,size,alignment,gaps\n{}\n", row)),
                      has("line 2: ") && has(cause));
}

TEST_CASE("interval CSV comes back whole from the native formats") {
    const std::string original =
        "id,lower,upper,size,alignment,gaps,offset\nconv,-5,30,64,16,-3--1 7-9,128\n12,0,7,8,1,,\nrelu,7,9,8,1,,0\n";
    const Scratch scratch;
    const std::string native = scratch.path(GENERATE("t.jsonl", "t.atb"));
    save_trace(load_saved(original).trace, native);
    CHECK(as_intervals(load_trace(native).trace) == original);
}

TEST_CASE("an edited interval trace whose times no longer tell its order is written by event") {
    CHECK(as_intervals(read_lines(R"({"format":"allocsim","interval_origin":0}
{"op":"alloc","id":1,"size":8,"t":5}
{"op":"free","id":1})")
                           .trace) == "id,lower,upper,size\n1,0,1,8\n");
}

TEST_CASE("a written block lives until its frontier completes") {
    CHECK(as_intervals(
              sketch("alloc a 1 addr=64; alloc b 2; alloc c 3; signal 0 1; free a after=0:1; free b after=0:2,1:1;"
                     "free c after=1:9; signal 1 1; alloc d 4 failed=true; signal 0 5; alloc a 5")) ==
          "id,lower,upper,size\na,0,4,1\nb,1,9,2\nc,2,11,3\nd,8,9,4\na#2,10,11,5\n");
    CHECK_THROWS_WITH(as_intervals(sketch("trim")), has("no alloc"));
}

TEST_CASE("written ids are unique and need no quotes and run no formula") {
    CHECK(as_intervals(read_lines(R"({"op":"alloc","id":" =A1,\"x\";\ny","size":1}
{"op":"alloc","id":1,"size":1}
{"op":"alloc","id":"1#2","size":1}
{"op":"alloc","id":"1","size":1}
{"op":"alloc","id":"","size":1})")
                           .trace) ==
          "id,lower,upper,size\n'=A1__x__\\x0ay,0,5,1\n1,1,5,1\n1#2,2,5,1\n1#3,3,5,1\n_,4,5,1\n");
}

TEST_CASE("the writer takes planned offsets") {
    const Scratch scratch;
    const std::unique_ptr<Output> output = open_output(scratch.path("plan.csv"));
    write_intervals(load_saved("id,lower,upper,size,offset\na,0,5,8,99\nb,2,9,4,\n").trace, *output, {},
                    std::array{Offset{4}, Offset{0}});
    output->commit();
    CHECK(read_bytes(scratch.path("plan.csv")) == "id,lower,upper,size,offset\na,0,5,8,4\nb,2,9,4,0\n");
}

TEST_CASE("interval CSV keeps the peak of a trace without frontiers") {
    for (const Trace& trace :
         {generate("churn:live=50", 1, 2000), sketch("alloc a 5; alloc c 1; alloc b 9 failed=true"),
          load_trace(source_path("traces/samples/gpt_small.kineto.json.gz")).trace}) {
        const LoadedTrace loaded = load_saved(as_intervals(trace));
        CHECK(summarize(loaded.trace).peak_requested == summarize(trace).peak_requested);
        CHECK(loaded.warnings.empty());
    }
}

TEST_CASE("public interval files give their recorded figures") { check_public_tables("minimalloc"); }

} // namespace allocsim::test
