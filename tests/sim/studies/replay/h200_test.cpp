// What a real GPU did: tests/data/h200.

#include "tests/support/prose.hpp"

namespace allocsim::test {
namespace {

json h200_figures() { return json::parse(read_bytes(source_path("tests/data/h200/figures.json"))); }

} // namespace

TEST_CASE("PyTorch's snapshots under every option are replayed exactly") {
    const json all = h200_figures();
    REQUIRE(all.size() == 15);
    for (const auto& [name, figures] : all.items()) {
        INFO(name);
        const json report = json_of({"replay", h200_snapshot(name)}, figures["ran_out"] ? 1 : 0);
        CHECK(report["fidelity"]["first_difference"].is_null());
        CHECK(report["fidelity"]["allocs_matched"] == report["fidelity"]["allocs"]);
        CHECK(report["fidelity"]["allocs"] > 600);
        CHECK(report["peak_reserved"] == figures["peak_reserved"]);
        CHECK((!figures["ran_out"] || report["first_oom"]["cause"] == "refused"));
    }
}

TEST_CASE("where collection began is learnt from a snapshot, and its what-ifs keep it") {
    const json comparison = json_of({"compare", h200_snapshot("collection"), "-s", "caching"});
    const json& cold = comparison["references"][1];
    CHECK_THAT(cold["strategy"].get<std::string>(), !has("collection_start=default"));
    CHECK(cold["peak_reserved"] < comparison["results"][0]["peak_reserved"]);
    CHECK(cold["trace"]["warnings"] == json::array());
}

TEST_CASE("the costs that were probed on a GPU still open") {
    const json report = json_of({"replay", source_path("traces/samples/two_queues.jsonl"), "--capacity", "100MiB",
                                 "--costs", source_path("traces/samples/h200_costs.json")});
    CHECK(report["driver"]["time_ns"] == 56518 + 100 * 57);
}

} // namespace allocsim::test
