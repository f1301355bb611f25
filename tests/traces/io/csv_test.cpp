#include "tests/support/catch.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "tests/traces/support/tables.hpp"

namespace allocsim::test {
namespace {

std::string with_each(std::string_view text, char from, std::string_view to) {
    std::string changed;
    for (const char c : text) {
        changed += c == from ? std::string(to) : std::string(1, c);
    }
    return changed;
}

} // namespace

TEST_CASE("a table as a spreadsheet saves it reads like a clean one") {
    const std::string clean = GENERATE("Thread,Time,Action,Pointer,Size,Stream\n1,01:00:00.000000,allocate,0xa,9,"
                                       "0x0\n1,01:00:00.000001,free,0xa,9,0x0\n",
                                       "id,lower,upper,size\na,-1,2,10\nb,1,3,20\n");
    const std::string quoted = '"' + with_each(with_each(clean, ',', "\", \""), '\n', "\"\n\"");
    const LoadedTrace expected = load_saved(clean);
    for (const std::string& saved :
         {"sep=;\n" + with_each(with_each(clean, ',', ";"), '.', ","), with_each(clean, ',', "\t"),
          quoted.substr(0, quoted.size() - 1), "\xef\xbb\xbf" + with_each(clean, '\n', "\r\n"),
          with_each(clean, '\n', "\r"), with_each(with_each(clean, 'e', "E"), ',', " , "),
          "Run 3, final,,\n\n" + with_each(clean, '\n', ",\n\n ,,,\n"), clean.substr(0, clean.size() - 1)}) {
        INFO(saved);
        const LoadedTrace loaded = load_saved(saved);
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
    CHECK_THROWS_WITH(load_saved(kBuffersHeader + rows + "a,0,1,x\r\n"), has("line 100002: size 'x'"));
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

TEST_CASE("a printed table reads, and a mixture of files names its cause") {
    check_reads_like("|id|lower|upper|size|\n|:--|---|---|--:|\n|a|0|2|10|\n|b|1|3|20|\n", kCleanBuffers);
    check_reads_like("id,lower,upper,size,align\na,0,5,4,256\n", "id,lower,upper,size,alignment\na,0,5,4,256\n");
    CHECK_THROWS_WITH(load_saved(std::string(kCleanBuffers) + kCleanBuffers), has("line 4") && has("repeated"));
    CHECK_THROWS_WITH(load_saved(edited(kCleanBuffers, {{"id", "id\u00a0"}})), has("no-break"));
}

} // namespace allocsim::test
