// What a real GPU did: tests/data/h200.

#include "tests/support/reports.hpp"

namespace allocsim::test {
namespace {

std::string h200_snapshot(const std::string& name) { return source_path("tests/data/h200/" + name + ".pickle.zst"); }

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
        CHECK((!figures["ran_out"] || report["first_oom"]["cause"] == "limit"));
    }
}

TEST_CASE("the default snapshot predicts PyTorch's peak and failure under the other options") {
    const json all = h200_figures();
    for (const auto& [name, figures] : all.items()) {
        if (name.starts_with("record_stream")) {
            continue;
        }
        INFO(name);
        std::string conf = figures["conf"];
        conf += figures["fraction"].is_null() ? "" : ",per_process_memory_fraction:" + figures["fraction"].dump();
        const json report =
            json_of({"replay", h200_snapshot("default"), "--alloc-conf", conf, "--capacity", "150109880320"},
                    figures["ran_out"] ? 1 : 0);
        if (!figures["ran_out"]) {
            // Ties go by address, and the model's addresses are not the driver's.
            const double ratio = report["peak_reserved"].get<double>() / figures["peak_reserved"].get<double>();
            CHECK(std::abs(ratio - 1) < (name == "default" || name == "expandable" ? 1e-12 : 0.02));
        }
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
