#include "tests/support/catch.hpp"
#include "tests/traces/support/saved_files.hpp"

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

} // namespace allocsim::test
