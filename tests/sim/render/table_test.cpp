#include "sim/render/text/table.hpp"
#include "tests/support/catch.hpp"

namespace allocsim::test {
namespace {

TEST_CASE("a paragraph goes on wrapping after a word that is longer than a line") {
    CHECK(paragraph("a /long/path/to/a/file b c d e f", 5) == "a\n/long/path/to/a/file\nb c d\ne f\n");
}

TEST_CASE("a table's columns line up whatever the script of its cells") {
    Table table("<>");
    table.add({"größe", "µs"});
    table.add({"注意", "1"});
    table.add({"plain", "100"});
    table.add({"", "2"});
    CHECK(table.render({}) == "größe   µs\n"
                              "注意     1\n"
                              "plain  100\n"
                              "         2\n");
}

} // namespace
} // namespace allocsim::test
