#include "tests/support/reports.hpp"

namespace allocsim::test {

// `record` wrote this on an NVIDIA H200, of a correct program with a static runtime and per-thread default streams:
// three rounds of a pipeline over three streams, then two threads, a copy to the host and a trim.
TEST_CASE("a recording from a real GPU replays without a hazard, unless frees are not held back") {
    const std::string path = source_path("tests/data/h200/recorded.jsonl");
    const json comparison = json_of({"compare", path});
    REQUIRE(!comparison["results"].empty());
    for (const json& report : comparison["results"]) {
        INFO(report["strategy"]);
        CHECK(report["violation_count"] == 0);
    }
    // 8 MiB and 100 rows of 1,024 bytes, beside the pipeline's last two stages.
    CHECK(json_of({"replay", path})["peak_requested"] == (8 + 8 + 12) * 1024 * 1024 + 100 * 1024);
    const json unsafe = json_of({"replay", path, "-s", "best-fit", "--reuse", "immediate"}, 1);
    CHECK(unsafe["violations"][0]["kind"] == "hazard");
}

} // namespace allocsim::test
