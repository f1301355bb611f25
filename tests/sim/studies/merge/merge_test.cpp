#include "tests/support/project.hpp"

namespace allocsim::test {
namespace {

/// Writes `s1.json` and so on. `$1` is the number of shards, and the rest is the command.
const std::string make_shards = R"(n=$1; shift; rm -f s[0-9]*.json
    for k in $(seq "$n"); do allocsim "$@" --shard "$k/$n" --json >"s$k.json"; (($? < 2)) || exit 9; done)";

void write_small_suite(const Project& project) {
    project.write("a.jsonl", kHazard);
    project.write("b.jsonl", "nonsense\n");
    project.write("c.jsonl", allocs_of({7, 100, 9}));
    project.write("suite.json", R"({"traces": ["*.jsonl"], "strategies": ["tlsf:defects=true", "direct"],
        "capacities": [32, null], "tolerances": {"peak_footprint": "0.25%", "stall_ns": "1ms"}})");
}

} // namespace

TEST_CASE("the merged shards of a sweep are its results, byte for byte") {
    const Project project;
    write_small_suite(project);
    project.expect(0, "allocsim sweep suite.json --label é --date 2026-03-01 -o whole.json --csv whole.csv");
    // There are 12 rows, so one of 13 shards is empty.
    for (const char* count : {"1", "5", "13"}) {
        project.expect(0, make_shards, {count, "sweep", "suite.json", "--label", "é", "--date", "2026-03-01"});
        project.expect(0, "allocsim merge $(ls -r s[0-9]*.json) -o merged.json --csv merged.csv");
        CHECK(project.read("merged.json") == project.read("whole.json"));
        CHECK(project.read("merged.csv") == project.read("whole.csv"));
    }
}

TEST_CASE("merge refuses a shard that is missing, repeated or foreign") {
    const Project project;
    write_small_suite(project);
    project.expect(0, make_shards, {"2", "sweep", "suite.json"});
    project.expect(0, R"(set -e
        allocsim sweep suite.json -o whole.json
        allocsim sweep suite.json --shard 2/3 -o third.json
        allocsim sweep suite.json --shard 2/2 --label other -o label.json
        sed s/direct/lds/ suite.json | allocsim sweep - --shard 2/2 -o lds.json
        sed s/1ms/2ms/ suite.json | allocsim sweep - --shard 2/2 -o lax.json
        sed '/"strategy":"direct","capacity":32/d' s2.json >cut.json
        allocsim fuzz -s direct --runs 2 --shard 2/2 --json >fuzz.json
        cp a.jsonl b.jsonl; allocsim sweep suite.json --shard 1/2 -o early.json
        cp c.jsonl b.jsonl; allocsim sweep suite.json --shard 2/2 -o late.json)");
    for (const auto& [files, message] : std::vector<std::pair<std::string, std::string>>{
             {"s2.json", "shard 1/2 is missing"},
             {"third.json", "2 shards are missing: 1/3, 3/3"},
             {"s1.json s2.json s1.json", "shard 1/2 is repeated"},
             {"s1.json third.json", "the same N"},
             {"s1.json label.json", "the same --label"},
             {"s1.json lds.json", "shards of different runs"},
             {"s1.json lax.json", "tolerances differ"},
             {"s1.json cut.json", "one was edited"},
             {"s1.json whole.json", "a whole sweep"},
             {"s1.json fuzz.json", "not the results of a sweep"},
             {"fuzz.json s1.json", "no shard of the same kind"},
             {"early.json late.json", "b.jsonl was not the same in all shards"},
             {"", "no shard was given"}}) {
        CHECK_THAT(project.refusal("allocsim merge -o merged.json " + files), has(message));
    }
    CHECK(!project.holds("merged.json"));
    CHECK_THAT(project.refusal("allocsim merge s1.json s2.json -o s2.json"), has("would replace the input"));
    for (const std::string shard : {"0/2", "3/2", "2", "1/x"}) {
        CHECK_THAT(project.refusal("allocsim sweep suite.json --shard " + shard), has("is not a shard"));
    }
}

TEST_CASE("the merged shards of fuzzing are its result, and the earliest failure wins") {
    const Project project;
    const Words fuzz{"fuzz", "-s", "rmm-pool", "-s", "tlsf:defects=true", "--runs", "20", "-j", "1"};
    const json whole = json::parse(project.expect(1, R"(allocsim "$@" -o whole.jsonl --json | tee whole.json)", fuzz));
    // So the first of four shards passes, and the second fails.
    REQUIRE(whole["failure"]["run"] == 6);
    Words arguments = fuzz;
    arguments.insert(arguments.begin(), "4");
    project.expect(0, make_shards, arguments);
    REQUIRE(project.expect(0, R"(grep -l '"kind": "hazard"' s[34].json)").size() > 1);

    CHECK_THAT(project.expect(1, "allocsim merge s4.json s2.json s3.json s1.json -o merged.json --trace merged.jsonl"),
               has("hazard in run 6, of shard 2/4"));
    CHECK(project.read("merged.json") == project.read("whole.json"));
    CHECK(project.read("merged.jsonl") == project.read("whole.jsonl"));

    CHECK_THAT(project.refusal("allocsim merge s1.json s2.json s4.json"), has("shard 3/4 is missing"));
    CHECK_THAT(project.refusal("allocsim merge s?.json s4.json"), has("shard 4/4 is repeated"));
    CHECK_THAT(project.refusal("allocsim merge whole.json"), has("no shard"));
}

TEST_CASE("shards of fuzzing may be empty, or have only runs that cannot start") {
    const Project project;
    const std::string fuzz = "fuzz -s rmm-pool:initial-size=1MiB --runs 6 -j 1";
    const std::string whole = project.expect(0, "allocsim " + fuzz + " --json");
    REQUIRE(json::parse(whole)["results"][0]["skipped"] > 0);
    project.expect(0, "set -- 7 " + fuzz + "; " + make_shards);
    CHECK(project.expect(0, "allocsim merge s?.json --json --trace none.jsonl") == whole);
    CHECK(!project.holds("none.jsonl"));

    project.expect(0, "allocsim " + fuzz + " --seed 2 --shard 1/7 --json >s1.json");
    CHECK_THAT(project.refusal("allocsim merge s?.json"), has("shards of different runs"));
    CHECK_THAT(project.refusal("allocsim " + fuzz + " --capacity 1k --shard 2/2"), has("initial-size"));
    CHECK_THAT(project.refusal("allocsim fuzz --events 1k --shard 1/2"), has("give --runs instead"));
}

} // namespace allocsim::test
