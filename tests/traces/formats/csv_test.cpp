#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/generators/workloads.hpp"
#include "traces/model/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace allocsim::test {
namespace {

constexpr const char* kRmmHeader = "Thread,Time,Action,Pointer,Size,Stream\n";
constexpr const char* kBuffersHeader = "id,lower,upper,size\n";

LoadedTrace load_table(std::string_view text, const ReadOptions& options = {}) {
    return load_trace(Scratch().write("table", text), options);
}

LoadedTrace load_log(const std::string& rows) { return load_table(kRmmHeader + rows); }
LoadedTrace load_buffers(const std::string& rows) { return load_table(kBuffersHeader + rows); }

/// `+id:size@t` for an alloc, `!id:size@t` for a failed one and `-id@t` for a free, with `/queue` unless that is 0.
std::string events_of(const LoadedTrace& loaded) {
    const Trace& trace = loaded.trace;
    std::vector<std::string> words;
    std::vector<std::string> ids(trace.slot_count);
    std::uint32_t allocs = 0;
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        std::string& id = ids[raw(event.slot())];
        std::string word = '-' + id;
        if (event.op == Op::Alloc) {
            id = trace.name_text(BlockId{allocs++});
            word = fmt::format("{}{}:{}", event.failed() ? '!' : '+', id, raw(event.size()));
        }
        const std::uint64_t queue = trace.queue_labels[raw(event.queue)];
        words.push_back(
            fmt::format("{}@{}{}", word, raw(trace.time(index)), queue == 0 ? "" : fmt::format("/{}", queue)));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

std::string warnings_of(const LoadedTrace& loaded) { return fmt::format("{}", fmt::join(loaded.warnings, "\n")); }

std::string with_each(std::string_view text, char from, std::string_view to) {
    std::string changed;
    for (const char c : text) {
        changed += c == from ? std::string(to) : std::string(1, c);
    }
    return changed;
}

std::string as_intervals(const Trace& trace) {
    const Scratch scratch;
    save_trace(trace, scratch.path("t.csv.zst"));
    return read_content(scratch.path("t.csv.zst"));
}

void check_table_figures(const std::string& path, const nlohmann::json& expected) {
    const LoadedTrace loaded = load_trace(path);
    const auto summary = summarize(loaded.trace);
    CHECK(loaded.format == expected["format"].get<std::string>());
    CHECK(loaded.warnings.empty());
    CHECK(summary.count(Op::Alloc) == expected["allocs"]);
    CHECK(summary.count(Op::Free) == expected["frees"]);
    CHECK(summary.live_blocks_at_end == expected.value("live_at_end", 0U));
    CHECK(raw(summary.peak_requested) == expected["peak_requested"]);
    CHECK(raw(summarize(load_trace(path, {.inclusive_upper = true}).trace).peak_requested) ==
          expected.value("peak_if_upper_inclusive", expected["peak_requested"]));
}

} // namespace

TEST_CASE("the RMM logs of every release read alike") {
    const char* log = GENERATE(
        "Time,Action,Pointer,Size,Stream\n09:00:00:000001,allocate,0xa00,7,4096\n09:00:00:000003,free,0xa00,7,0\n",
        "Thread,Time,Action,Pointer,Size,Stream\n5,09:00:00.000001,allocate,0xa00,7,0x1000\n6,09:00:00.000003,free,"
        "0xa00,7,0x0\n",
        "5,09:00:00.000001,allocate,0xa00,7,0x1000\n6,09:00:00.000003,free,0xA00,7,0\n",
        "Thread,Time,Action,Pointer,Size,Stream\n5,1700000000.000001,allocate,0xa00,7,0x1000\n5,1700000000.000003,"
        "deallocate,0xa00,7,0x1\n");
    const LoadedTrace loaded = load_table(log);
    CHECK(loaded.format == "rmm");
    CHECK(events_of(loaded) == "+1:7@0/4096 -1@2000");
    CHECK(loaded.trace.addresses[0] == Address{0xa00});
    CHECK(loaded.warnings.empty());
}

TEST_CASE("an RMM log keeps its order through midnight and stamps that step back") {
    CHECK(events_of(load_log("1,23:59:59.999998,allocate,0xa,1,0\n2,23:59:59.999990,allocate,0xb,1,0\n"
                             "1,00:00:00.000001,free,0xa,1,0\n2,23:59:59.999999,free,0xb,1,0\n"
                             "1,13:00:00.000000,allocate,0xa,1,0\n1,12:00:00.000000,free,0xa,1,0\n")) ==
          "+1:1@0 +2:1@0 -1@3000 -2@3000 +3:1@46800000002000 -3@46800000002000");
}

TEST_CASE("each thread of an RMM log has its own per-thread stream") {
    CHECK(events_of(load_log("7,01:00:00.000000,allocate,0xa,1,0x2\n8,01:00:00.000000,free,0xa,1,0x2\n")) ==
          "+1:1@0/1000000000000000007 -1@0/1000000000000000008");
}

TEST_CASE("null pointers in an RMM log are failures or any number of empty blocks") {
    const LoadedTrace loaded = load_log(fmt::format(
        "{0}allocate,{1},0,0\n{0}allocate,{1},0,0\n{0}allocate failure,{1},18446744073709551615,0\n{0}free,{1},0,0\n",
        "1,01:00:00.000000,", GENERATE("0", "0x0", "(nil)")));
    CHECK(events_of(loaded) == "+1:0@0 +2:0@0 !3:18446744073709551615@0 -2@0");
    CHECK_THAT(warnings_of(loaded), has("1 request failed") && !has("dropped"));
}

TEST_CASE("an RMM log that starts mid-run is mended with a warning") {
    const LoadedTrace loaded =
        load_log(fmt::format("{0}free,0xf,1,0x9\n{0}allocate,0xa,1,0x5\n{0}allocate,0xa,2,0\n", "1,01:00:00.000000,"));
    CHECK(events_of(loaded) == "+1:1@0/5 -1@0/5 +2:2@0");
    CHECK(loaded.trace.queue_labels.size() == 2);
    CHECK_THAT(warnings_of(loaded), has("dropped 1 free ") && has("1 alloc at a live address"));
}

TEST_CASE("the last row of an RMM log counts only if it is surely whole") {
    const std::string first = "1,01:00:00.000000,allocate,0xa,1,0x55d0\n";
    const std::string last = "1,01:00:00.000000,allocate,0xb,1024,0x55d0";
    for (std::size_t length = 1; length < last.size(); ++length) {
        const LoadedTrace loaded = load_log(first + last.substr(0, length));
        CHECK(loaded.trace.events.size() == 1);
        CHECK(warnings_of(loaded) == "line 3, the last, is cut off and was dropped");
    }
    CHECK(load_log(first + last).trace.events.size() == 2);
    CHECK(load_log("1,01:00:00.000000,allocate,0xa,1,0x0").warnings.empty());
}

TEST_CASE("RMM rows are found amid other output") {
    const std::string before = GENERATE(std::string("[main] INFO \"starting, please wait\n"), "{\"level\":\"INFO\"}\n",
                                        std::string(300'000, 'x') + "\n[executor] ");
    const LoadedTrace loaded =
        load_table(before + kRmmHeader + "7,01:00:00.000000,allocate,0xa,1,0x2\nINFO 3 tasks, 2 free, \"done\n" +
                   kRmmHeader + "[Stage 0:> (0, 1)]7,01:00:00.000000,free,0xa,1,0x2\nbye\n");
    CHECK(events_of(loaded) == "+1:1@0/1000000000000000007 -1@0/1000000000000000007");
    CHECK_THAT(warnings_of(loaded), has("2 lines of other text among the rows, the first at line 4"));
}

TEST_CASE("a damaged RMM row is refused and never taken for other text") {
    const auto [row, cause] = GENERATE(table<const char*, const char*>({
        {"1,01:00:00.000000,alocate,0xa,1,0", "action 'alocate' is unknown"},
        {"1,01:00:00.000000,allocate,1.4E+14,1,0", "is not a pointer"},
        {"1,01:00:00.000000,allocate,0x10000000000000000,1,0", "is not a pointer"},
        {"1,01:00:00.000000,allocate,0xa,1.05E+06,0", "size '1.05E+06' may have lost digits"},
        {"1,01:00:00.000000,allocate,0xa,1,024,0", "has 7 fields"},
        {"1,01:00:00.000000,allocate,0xa,1", "has 5 fields"},
        {"1,01:00:00.000000,allocate,0xa,-1,0", "is negative"},
        {"1,01:00:00.000000,allocate,0xa,1,0xg", "is not a stream"},
        {"1,01:00:00.000000,allocate,0xa,1,9.4E+13", "may have lost digits"},
        {"2.3E+04,01:00:00.000000,allocate,0xa,1,0x2", "may have lost digits"},
        {"1,30:49.7,allocate,0xa,1,0", "time '30:49.7' is not a time of day"},
        {"1,0.938075,allocate,0xa,1,0", "is not a time of day"},
        {"1,10:30:49 PM,allocate,0xa,1,0", "is not a time of day"},
    }));
    CHECK_THROWS_WITH(load_log(std::string(row) + "\n"), has("line 2: ") && has(cause));
}

TEST_CASE("times that have lost their fraction are read with a warning") {
    const LoadedTrace loaded = load_log("1,9:00:00,allocate,0xa,1,0\n1,9:00:01.5,free,0xa,1,0\n");
    CHECK(events_of(loaded) == "+1:1@0 -1@1500000000");
    CHECK_THAT(warnings_of(loaded), has("lost decimals"));
}

TEST_CASE("what only looks like a known table is told what it is") {
    CHECK_THROWS_WITH(load_table("[ 12][10:00:00:000001][info  ] ----- RMM LOG BEGIN [PTDS DISABLED] -----\n"),
                      has("debug log") && has("logging=True"));
    CHECK_THROWS_WITH(load_table("Event Type,Device ID,Address,Stream,Size (bytes),Free Memory,Total Memory,Current "
                                 "Allocs,Start,End,Elapsed,Location\nAlloc,0,0xa,0,8,0,0,1,0.1,0.2,0.1,a.cu:1\n"),
                      has("2019") && has("logging=True"));
    CHECK_THROWS_WITH(load_table("\na,0,1,4\n"), has("line 2") && has("not a CSV header"));
    CHECK_THROWS_WITH(load_table("title\nid,lower,size\n"), has("line 2") && has("no column 'upper'"));
    CHECK_THROWS_WITH(load_table("id,lower,upper,end,size\n"), has("both 'upper' and 'end'"));
    CHECK_THROWS_WITH(load_table(kRmmHeader), has("empty"));
    CHECK_THROWS_WITH(load_table(kBuffersHeader), has("empty"));
    for (const std::string start : {"<html><pre>\n", "\x80\n"}) {
        CHECK_THROWS(load_table(start + kBuffersHeader + "a,0,1,4\n"));
    }
}

TEST_CASE("a table as a spreadsheet saves it reads like a clean one") {
    const std::string clean = GENERATE("Thread,Time,Action,Pointer,Size,Stream\n1,01:00:00.000000,allocate,0xa,9,"
                                       "0x0\n1,01:00:00.000001,free,0xa,9,0x0\n",
                                       "id,lower,upper,size\na,-1,2,10\nb,1,3,20\n");
    const std::string quoted = '"' + with_each(with_each(clean, ',', "\", \""), '\n', "\"\n\"");
    const LoadedTrace expected = load_table(clean);
    for (const std::string& saved :
         {"sep=;\n" + with_each(with_each(clean, ',', ";"), '.', ","), with_each(clean, ',', "\t"),
          quoted.substr(0, quoted.size() - 1), "\xef\xbb\xbf" + with_each(clean, '\n', "\r\n"),
          with_each(clean, '\n', "\r"), with_each(with_each(clean, 'e', "E"), ',', " , "),
          "Run 3, final,,\n\n" + with_each(clean, '\n', ",\n\n ,,,\n"), clean.substr(0, clean.size() - 1)}) {
        INFO(saved);
        const LoadedTrace loaded = load_table(saved);
        CHECK(loaded.trace == expected.trace);
        CHECK(loaded.warnings.empty());
    }
}

TEST_CASE("lines are counted rightly across any number of buffers") {
    // Rows of odd length, so that some buffer ends between a CR and its LF.
    std::string rows;
    for (int row = 0; row < 100'000; ++row) {
        rows += ",,,\r\n";
    }
    CHECK_THROWS_WITH(load_buffers(rows + "a,0,1,x\r\n"), has("line 100002: size 'x'"));
}

TEST_CASE("intervals free before they allocate and then go by row") {
    const LoadedTrace loaded = load_buffers("z,3,4,1\n007,-2,3,2\n7,3,4,3\ny,0,3,0\n");
    CHECK(loaded.format == "minimalloc");
    CHECK(events_of(loaded) == "+007:2@0 +y:0@2 -007@5 -y@5 +z:1@5 +7:3@5 -z@6 -7@6");
    CHECK(events_of(load_buffers("a,-9223372036854775808,9223372036854775807,1")) == "+a:1@0 -a@18446744073709551615");
}

TEST_CASE("end is inclusive and so is upper on request") {
    const std::string expected = "+a:8@1 -a@3 +a:8@5 -a@10";
    const std::string with_end = "size,note,end,begin,buffer_id,gaps,hint\n8,\"two\nlines\",9,1,a,3-4,-1\n";
    CHECK(events_of(load_table(with_end)) == expected);
    CHECK(events_of(load_table(with_end, {.inclusive_upper = true})) == expected);
    const std::string with_upper = "buffer,start,upper,size,gaps\na,1,9,8,3-4\n";
    CHECK(events_of(load_table(with_upper, {.inclusive_upper = true})) == expected);
    CHECK(events_of(load_table(with_upper)) == "+a:8@1 -a@3 +a:8@4 -a@9");
}

TEST_CASE("a gap frees its buffer unless it has a window") {
    const LoadedTrace loaded = load_table("id,lower,upper,size,gaps\na,-9,9,8,5-9 -9--7 0-2  1-3 3-4@0:4 4-4\n");
    CHECK(events_of(loaded) == "+a:8@0 -a@7 +a:8@10 -a@12");
    CHECK_THAT(warnings_of(loaded), has("whole buffer is held"));
}

TEST_CASE("doubtful interval rows are read with a warning") {
    const LoadedTrace loaded = load_buffers("a,0,2,1\na,1,2,2\nb,5,5,4\nTotal,6,9,7\nc,1,");
    CHECK(events_of(loaded) == "+a:1@0 +a#2:2@1 -a@2 -a#2@2");
    CHECK_THAT(warnings_of(loaded), has("line 3, repeated an id") && has("line 4, had an empty lifetime") &&
                                        has("line 5 is the total") && has("line 6, the last, is cut off"));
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
    CHECK_THROWS_WITH(load_table(fmt::format("id,lower,end,size,alignment,gaps\n{}\n", row)),
                      has("line 2: ") && has(cause));
}

TEST_CASE("interval CSV comes back whole from the native formats") {
    const std::string original =
        "id,lower,upper,size,alignment,gaps,offset\nconv,-5,30,64,16,-3--1 7-9,128\n12,0,7,8,1,,\nrelu,7,9,8,1,,0\n";
    const Scratch scratch;
    const std::string native = scratch.path(GENERATE("t.jsonl", "t.atb"));
    save_trace(load_table(original).trace, native);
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
    write_intervals(load_table("id,lower,upper,size,offset\na,0,5,8,99\nb,2,9,4,\n").trace, *output, {},
                    std::array{Offset{4}, Offset{0}});
    output->commit();
    CHECK(read_bytes(scratch.path("plan.csv")) == "id,lower,upper,size,offset\na,0,5,8,4\nb,2,9,4,0\n");
}

TEST_CASE("interval CSV keeps the peak of a trace without frontiers") {
    for (const Trace& trace :
         {generate("churn:live=50", 1, 2000), sketch("alloc a 5; alloc b 9 failed=true; alloc c 1"),
          load_trace(source_path("traces/samples/gpt_small.kineto.json.gz")).trace}) {
        const LoadedTrace loaded = load_table(as_intervals(trace));
        CHECK(summarize(loaded.trace).peak_requested == summarize(trace).peak_requested);
        CHECK(loaded.warnings.empty());
    }
}

TEST_CASE("public RMM logs and interval files give their recorded figures") {
    const std::string folder = source_path("../shared/public/");
    if (!std::filesystem::exists(folder + "manifest.json")) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    int tables = 0;
    for (const auto& entry : nlohmann::json::parse(read_bytes(folder + "manifest.json"))) {
        if (entry["format"] == "rmm" || entry["format"] == "minimalloc") {
            ++tables;
            INFO(entry["file"]);
            check_table_figures(folder + entry["file"].get<std::string>(), entry);
        }
    }
    CHECK(tables > 0);
}

} // namespace allocsim::test
