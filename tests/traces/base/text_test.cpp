#include "tests/support/catch.hpp"
#include "traces/base/text.hpp"

namespace allocsim::test {

TEST_CASE("users' text cannot drive a terminal") {
    CHECK(printable("a\x1b[2J\n\xff\xc2\x9b") == R"(a\x1b[2J\x0a\xff\xc2\x9b)");
    CHECK(printable("größe 日本") == "größe 日本");
}

TEST_CASE("printable text is always UTF-8") {
    CHECK(printable("\xe0\x9f\xbf \xf0\x8f\xbf\xbf") == R"(\xe0\x9f\xbf \xf0\x8f\xbf\xbf)"); // Overlong.
    CHECK(printable("\xed\xa0\x80") == R"(\xed\xa0\x80)");         // A surrogate, which Python pickles as it is.
    CHECK(printable("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)"); // Beyond Unicode.
    const std::string their_neighbours = "\u0800 \U00010000 \ud7ff \ue000 \U0010ffff";
    CHECK(printable(their_neighbours) == their_neighbours);
}

} // namespace allocsim::test
