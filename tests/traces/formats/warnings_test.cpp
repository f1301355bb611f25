#include "tests/support/catch.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "tests/traces/support/tables.hpp"
#include "traces/base/text.hpp"

namespace allocsim::test {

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
        {alloc + R"(,"queued":true})", "if 'queue' is meant"},
        {"id,lower,upper,size,Alignment (bytes)\na,0,5,4,8\n", "if 'alignment' is meant"},
        {alloc + R"(,"t":5000000000})" + '\n' + R"({"op":"free","id":1,"t":1})", "times fall by seconds"},
        {alloc + R"(,"stream":3})", "if 'queue' is meant"},
        {edited(std::string(50, '.'), {{".", "hello\n"}}) + alloc + "}", "50 lines of other text"}};
    for (const auto& [saved, warning] : cases) {
        INFO(saved);
        const std::vector<std::string> warnings = load_saved(saved).warnings;
        REQUIRE(warnings.size() == 1);
        CHECK_THAT(warnings[0], has(warning));
    }
}

TEST_CASE("a misspelt optional key or column is read as it is meant, and named") {
    const std::string events = edited(kCleanEvents, {{R"("t":5)", R"("align":64,"pool":1)"}});
    const std::string start = R"({"format":"allocsim","start_state":{"segments":[{"addr":0,"size":8,"small":true,)"
                              R"("blocks":[{"id":1,"size":8,"addr":0,"length":8,"align":4}]}]}})";
    const std::string buffers = "id,lower,upper,size,alignment,offset,gaps\na,0,9,4,64,128,2-3\n";
    const std::string log = edited(kCleanLog, {{"0x0", "0x2"}});
    const std::vector<std::array<std::string, 3>> cases{{events, "after", "afetr"},
                                                        {events, "align", "alignment"},
                                                        {events, "align", "aligment"},
                                                        {events, "queue", "Queu"},
                                                        {events, "failed", "faild"},
                                                        {events, "pool", "pol"},
                                                        {events, "addr", "adr"},
                                                        {events, "capacity", "capacty"},
                                                        {events, "capacity", "Capacity"},
                                                        {start, "start_state", "start-state"},
                                                        {start, "small", "smal"},
                                                        {start, "blocks", "block"},
                                                        {start, "align", "algin"},
                                                        {buffers, "alignment", "aligment"},
                                                        {buffers, "offset", "Ofset"},
                                                        {buffers, "gaps", "gap"},
                                                        {edited(buffers, {{",", " "}}), "alignment", "allignment"},
                                                        {log, "Thread", "Thred"}};
    for (const auto& [clean, name, misspelt] : cases) {
        INFO(misspelt);
        const LoadedTrace loaded = load_saved(edited(clean, {{name, misspelt}}));
        CHECK(loaded.trace == load_saved(clean).trace);
        CHECK_THAT(warnings_of(loaded), has("'" + misspelt + "' is unknown, and was read as '" + to_lower(name)));
    }
}

TEST_CASE("a key or column of the writer's own is no misspelling") {
    check_reads_like(edited(kCleanEvents, {{R"("t":5)", R"("t":5,"tool":1,"ts":2,"lag":"x","queues":4)"}}),
                     kCleanEvents);
    check_reads_like("id,lower,upper,size,maps,name\na,0,9,4,1,x\n", "id,lower,upper,size\na,0,9,4\n");
}

TEST_CASE("a text that ends in zeros is cut off, and one with zeros inside is refused") {
    const std::string zeros(GENERATE(1U, 100'000U), '\0');
    const Edits cases{
        {kCleanBuffers, "c,0,5,10"}, {kCleanLog, "1,01:00:01.000000,allocate,0xb,9"}, {kCleanEvents, R"({"op)"}};
    for (const auto& [clean, unfinished] : cases) {
        for (const std::string& kept : {clean, clean + unfinished}) {
            const LoadedTrace loaded = load_saved(kept + zeros);
            CHECK(loaded.trace.events == load_saved(clean).trace.events);
            CHECK_THAT(warnings_of(loaded), has("cut off: it ends in zeros"));
        }
        const std::string padded = clean + std::string(600, '\n');
        CHECK_THROWS_WITH(load_saved(padded + zeros + clean.substr(clean.find('\n') + 1)), has("line 60"));
    }
}

} // namespace allocsim::test
