#include "tests/support/catch.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {

TEST_CASE("best-fit takes the smallest hole and the lowest among equals") {
    // The frees leave holes of 30 at 0, 20 at 31 and 20 at 52.
    CHECK(run("alloc a 30; alloc x 1; alloc b 20; alloc y 1; alloc c 20; alloc z 1; free c; free b; free a;"
              "alloc d 15; alloc e 20; alloc f 21",
              "best-fit")
              .placements == "0:0+30 0:30+1 0:31+20 0:51+1 0:52+20 0:72+1 0:31+15 0:52+20 0:0+21");
}

TEST_CASE("best-fit leaves padding free and passes over a hole that padding would overfill") {
    CHECK(run("alloc a 1; alloc b 5 align=12; alloc c 8 align=8; alloc d 11", "best-fit").placements ==
          "0:0+1 0:12+5 0:24+8 0:1+11");
}

TEST_CASE("direct makes one driver call for each request and each free") {
    const Outcome outcome = run("alloc a 100 align=7; alloc b 50; free a; alloc c 0; alloc d 151; alloc e 150",
                                "direct", with_capacity(200_B));
    CHECK(outcome.placements == "0:0+100 1:0+50 rejected oom 2:0+150");
    CHECK(outcome.metrics().calls(CallKind::Reserve) == 3);
    CHECK(outcome.metrics().calls(CallKind::Release) == 1);
}

} // namespace allocsim::test
