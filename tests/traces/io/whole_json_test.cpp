#include "sim/studies/shared/cost_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/traces/support/saved_files.hpp"

namespace allocsim::test {

TEST_CASE("a cost file reads the same however it was saved") {
    const Scratch scratch;
    const std::string saved = "Costs of our GPU\n{\"Version\": \"1\",\n// measured\n\"Map\": {\"BASE_NS\": \"7\", "
                              "\"per_mib_ns\": 10.0}}\n";
    for (const std::string& bytes : {saved, redirected(saved), edited(saved, {{"\n", "\r"}})}) {
        CHECK(load_costs(scratch.write("c.json", bytes)).of(CallKind::Map, 2_MiB) == Nanos{27});
    }
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", "// ours\n{\"map\": {},\n}")),
                      has("line 3, column 1") && has("comma"));
    CHECK_THROWS_WITH(load_costs(scratch.write("c.json", kCleanEvents)), has("as a trace does"));
    CHECK_THROWS_WITH(load_costs(source_path("tests/data/everything.v1.atb")), has("binary"));
}

TEST_CASE("a suite and a baseline read the same however they were saved") {
    const Scratch scratch;
    static_cast<void>(scratch.write("t.jsonl", kCleanEvents));
    const std::string clean = R"({"traces": ["t.jsonl"], "strategies": ["tlsf"], "capacities": [4096]})"
                              "\n";
    const std::string saved =
        redirected("# nightly\n" + edited(clean, {{"traces", "Traces"}, {"tlsf", "TLSF"}, {"4096", R"("4096")"}}));
    const ProgramResult expected = run_program({"sweep", scratch.write("clean.json", clean), "--json"});
    REQUIRE(expected.status == 0);
    CHECK(run_program({"sweep", scratch.write("saved.json", saved), "--json"}).out == expected.out);
    const std::string baseline = redirected(edited(expected.out, {{"events", "Events"}}));
    CHECK(run_program(
              {"check", scratch.write("new.json", expected.out), "--baseline", scratch.write("old.json", baseline)})
              .status == 0);
}

} // namespace allocsim::test
