#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/support/traces.hpp"
#include "traces/base/limits.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/io/output.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

using namespace std::string_literals;

constexpr const char* kTrimLine = "{\"op\":\"trim\"}\n";
constexpr std::size_t kPieceSize = std::size_t{1} << 20U;

/// Pipes what `producer` writes into `allocsim info`, with 1 GB of memory.
ProgramResult info_under_cap(const std::string& producer, const std::vector<std::string>& arguments = {}) {
    return run_script(fmt::format(R"({} allocsim info - < <({}))", kCanCapMemory ? "ulimit -v 1000000;" : "", producer),
                      arguments);
}

void check_refused(const ProgramResult& result, const std::string& limit) {
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has(limit) && has("limit"));
}

std::string repeated_text(std::string_view text, std::size_t count) {
    std::string whole;
    while (count-- > 0) {
        whole += text;
    }
    return whole;
}

std::string compressed(std::string_view bytes, const std::string& suffix) {
    const Scratch scratch;
    const std::unique_ptr<Output> output = open_output(scratch.path("a" + suffix));
    output->write(bytes);
    output->commit();
    return read_bytes(scratch.path("a" + suffix));
}

ProgramResult info_on_bytes(std::string_view bytes) {
    const Scratch scratch;
    return info_under_cap(R"(cat "$1")", {scratch.write("file", bytes)});
}

std::string nested(std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); }

} // namespace

TEST_CASE("an endless line is refused in every text format") {
    const std::string start =
        GENERATE(as<std::string>{}, kTrimLine, "id,lower,upper,size\n", "Thread,Time,Action,Pointer,Size,Stream\n");
    check_refused(info_under_cap(R"(printf %s "$1"; tr '\0' x </dev/zero)", {start}), "line 2 is longer than 64 MiB");
}

TEST_CASE("an endless header or profile value is refused") {
    if (!kCanCapMemory) {
        skip("this build cannot run under a cap on memory");
        return;
    }
    const char* start = GENERATE(R"({"format":"allocsim","about":")", R"({"traceEvents":[{"name":")");
    check_refused(info_under_cap(R"(printf %s "$1"; cat /dev/zero)", {start}), "512 MiB");
}

TEST_CASE("endless zeros and endless blank lines are refused at the start") {
    const ProgramResult zeros = info_under_cap("cat /dev/zero");
    CHECK(zeros.status == 2);
    CHECK_THAT(zeros.err, has("binary"));
    check_refused(info_under_cap("yes \"$1\"", {std::string(100, ' ')}), "16 MiB");
}

TEST_CASE("a bomb is refused, whatever it repeats") {
    const std::string suffix = GENERATE(".gz", ".zst");
    const auto [start, piece] = GENERATE(table<std::string, std::string>({
        {"", kTrimLine},
        {kTrimLine, "\n"},
        {"id,lower,upper,size\n", "a,0,1,1\n"},
        {"\x80\x02", "]0"},
    }));
    const std::string frame = compressed(repeated_text(piece, kPieceSize / piece.size()), suffix);
    const ProgramResult result = info_on_bytes(compressed(start, suffix) + repeated_text(frame, 2000));
    check_refused(result, "256 times its size");
    CHECK_THAT(result.err, has("decompress it first"));
}

TEST_CASE("an archive may be padded with zeros, but not nested or greedy") {
    const std::string archive = compressed(kTrimLine, GENERATE(".gz", ".zst"));
    CHECK(info_on_bytes(archive + std::string(10'240, '\0')).status == 0);
    CHECK_THAT(info_on_bytes(archive + "\0\0more bytes"s).err, has("damaged"));
    check_refused(info_on_bytes(compressed(archive, ".gz")), "archive inside an archive");
    check_refused(info_on_bytes("\x28\xb5\x2f\xfd\0\xf0\1\0\0"s), "window");
}

TEST_CASE("a million brackets are refused in every format that nests") {
    const std::string brackets(1'000'000, '[');
    for (const std::string start : {"", R"({"op":"trim","x":)", "{\"op\":\"trim\"}\n{\"x\":", R"({"traceEvents":)"}) {
        check_refused(info_on_bytes(start + brackets), "nested more than 20");
    }
    check_refused(info_on_bytes("\x80\x02" + std::string(1'000'000, '(')), "nested more than 100");
    check_refused(run_program({"sweep", Scratch().write("suite.json", R"({"traces":)" + brackets)}), "nested");
}

TEST_CASE("a pickle that announces a huge string is refused") {
    check_refused(info_under_cap(R"(printf '\x80\x04\x8d\0\0\0\0\1\0\0\0'; cat /dev/zero)"), "512 MiB");
}

TEST_CASE("a million queues are read, and one more is refused") {
    const ProgramResult result = info_under_cap(R"(seq -f '{"op":"signal","queue":%.0f,"value":1}' 3000000)");
    check_refused(result, "line 1000001: the trace has more than 1,000,000 queues");
}

TEST_CASE("a line of too many values is refused before it is parsed") {
    const std::string frontier = R"({"op":"free","id":1,"after":[)" + repeated_text("[0,1],", 2'000'000) + "[0,1]]}\n";
    check_refused(info_on_bytes(kTrimLine + frontier), "4,000,000 values");
    check_refused(info_on_bytes("id,lower,upper,size\n" + std::string(5'000'000, ',')), "4,000,000 values");
}

TEST_CASE("the deepest stack that an event may have is read back from a start block too") {
    const Scratch scratch;
    const std::string deepest = nested(kLineLimits.nesting - 1);
    const auto alloc_with = [](const std::string& stack) {
        return R"({"op":"alloc","id":1,"size":8,"addr":0,"length":8,"stack":)" + stack + '}';
    };
    CHECK_THROWS_WITH(read_lines(alloc_with('[' + deepest + ']')), has("nested more than 200"));
    const std::string header = R"({"format":"allocsim","start_state":{"segments":[{"addr":0,"size":8,"blocks":[)" +
                               alloc_with(deepest) + "]}]}}";
    for (const std::string& text : {alloc_with(deepest), header}) {
        Trace trace = read_lines(text).trace;
        for (const char* name : {"t.atb", "t.jsonl"}) {
            save_trace(trace, scratch.path(name));
            CHECK(load_trace(scratch.path(name)).trace == trace);
        }
        trace.texts.back() = '[' + deepest + ']';
        CHECK_THROWS_WITH(save_trace(trace, scratch.path("deeper.jsonl")), has("nested more than"));
    }
}

} // namespace allocsim::test
