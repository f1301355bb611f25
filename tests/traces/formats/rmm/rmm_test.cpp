#include "tests/support/catch.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "tests/traces/support/tables.hpp"
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim::test {
namespace {

LoadedTrace load_log(const std::string& rows) { return load_saved(kRmmHeader + rows); }

} // namespace

TEST_CASE("the RMM logs of every release read alike") {
    const char* log = GENERATE(
        "Time,Action,Pointer,Size,Stream\n09:00:00:000001,allocate,0xa00,7,4096\n09:00:00:000003,free,0xa00,7,0\n",
        "Thread,Time,Action,Pointer,Size,Stream\n5,09:00:00.000001,allocate,0xa00,7,0x1000\n6,09:00:00.000003,free,"
        "0xa00,7,0x0\n",
        "5,09:00:00.000001,allocate,0xa00,7,0x1000\n6,09:00:00.000003,free,0xA00,7,0\n",
        "Thread,Time,Action,Pointer,Size,Stream\n5,1700000000.000001,allocate,0xa00,7,0x1000\n5,1700000000.000003,"
        "deallocate,0xa00,7,0x1\n");
    const LoadedTrace loaded = load_saved(log);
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
        CHECK(warnings_of(loaded) == "line 3, the last of the recording, is cut off and was dropped");
    }
    CHECK(load_log(first + last).trace.events.size() == 2);
    CHECK(load_log("1,01:00:00.000000,allocate,0xa,1,0x0").warnings.empty());
}

TEST_CASE("RMM rows are found amid other output") {
    const std::string before = GENERATE(std::string("[main] INFO \"starting, please wait\n"), "{\"level\":\"INFO\"}\n",
                                        std::string(300'000, 'x') + "\n[executor] ");
    const LoadedTrace loaded =
        load_saved(before + kRmmHeader + "7,01:00:00.000000,allocate,0xa,1,0x2\nINFO 3 tasks, 2 free, \"done\n" +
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
        {"1,10:60:49.000000,allocate,0xa,1,0", "is not a time of day"},
        {"1,24:00:00.000000,allocate,0xa,1,0", "is not a time of day"},
        {"1,10:30:49 PM,allocate,0xa,1,0", "is not a time of day"},
    }));
    CHECK_THROWS_WITH(load_log(std::string(row) + "\n"), has("line 2: ") && has(cause));
}

TEST_CASE("times that have lost their fraction are read with a warning") {
    const LoadedTrace loaded = load_log("1,9:00:00,allocate,0xa,1,0\n1,9:00:01.5,free,0xa,1,0\n");
    CHECK(events_of(loaded) == "+1:1@0 -1@1500000000");
    CHECK_THAT(warnings_of(loaded), has("lost decimals"));
}

TEST_CASE("public RMM logs give their recorded figures") { check_public_tables("rmm"); }

TEST_CASE("an RMM log that was sorted by another column is put back in order") {
    const auto [start, step] = GENERATE(table<int, int>({{3600, 1'000'000}, {3600, 10}, {86'390, 1'000'000}}));
    std::vector<std::vector<std::string>> rows;
    for (int row = 0; row < 24; ++row) {
        const std::int64_t micros = (std::int64_t{start} * 1'000'000 + std::int64_t{row} * step) % 86'400'000'000;
        const std::int64_t second = micros / 1'000'000;
        rows.push_back(
            {std::to_string(row % 2),
             fmt::format("{:02}:{:02}:{:02}.{:06}", second / 3600, second / 60 % 60, second % 60, micros % 1'000'000),
             row % 8 < 4 ? "allocate" : "free", fmt::format("0xa{}", row % 4), std::to_string(9 - row % 4), "0"});
    }
    const auto load_rows = [&] {
        std::string log;
        for (const std::vector<std::string>& row : rows) {
            log += fmt::format("{}\n", fmt::join(row, ","));
        }
        return load_log(log);
    };
    const LoadedTrace original = load_rows();
    CHECK(original.warnings.empty());
    for (const std::size_t column : {3U, 0U, 2U, 4U, 1U}) {
        std::ranges::stable_sort(rows, [&](const auto& a, const auto& b) { return a[column] > b[column]; });
        const LoadedTrace loaded = load_rows();
        CHECK(events_of(loaded) == events_of(original));
        CHECK_THAT(warnings_of(loaded), has("put back in the order of time"));
    }
}

TEST_CASE("a sorted RMM log is refused if its times cannot tell the peak") {
    CHECK_THROWS_WITH(load_log("1,09:00:00,allocate,0xa,1,0\n1,09:00:05,free,0xa,1,0\n1,09:00:09,allocate,0xa,1,0\n"
                               "1,09:00:05,allocate,0xb,1,0\n1,09:00:07,free,0xb,1,0\n"),
                      has("times fall by up to") && has("as RMM wrote it"));
}

TEST_CASE("an RMM log keeps its order when its clock is set back") {
    const LoadedTrace loaded = load_log("1,09:00:10.000000,allocate,0xa,1,0\n1,09:00:05.000000,free,0xa,1,0\n");
    CHECK(events_of(loaded) == "+1:1@0 -1@0");
    CHECK_THAT(warnings_of(loaded), has("clock is set back"));
}

} // namespace allocsim::test
