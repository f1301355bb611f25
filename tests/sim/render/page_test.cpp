#include "sim/render/replay.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

TEST_CASE("no text of a trace can end a page's script, and no folder is named") {
    const PreparedTrace prepared(read_lines(R"({"op":"alloc","id":1,"size":8,"tag":"</script><!--{{title}}"})"));
    const Report report =
        replay(prepared.trace(), StrategyChoice("tlsf"), {.explains = true, .picture = PageBudget::for_each_of(1)});
    const std::string page = replay_page("secret/<title>&{{data}}", prepared, report);

    CHECK(page.find("<title>&lt;title>&amp;{{data}} - allocsim</title>") != std::string::npos);
    CHECK(page.find(R"(\u003c/script>\u003c!--{{title}})") != std::string::npos);
    CHECK(page.find("</script><!--") == std::string::npos);
    CHECK(page.find("secret") == std::string::npos);
}

} // namespace
} // namespace allocsim::test
