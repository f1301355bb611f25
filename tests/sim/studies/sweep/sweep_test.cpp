#include "sim/studies/sweep/staged_work.hpp"
#include "tests/support/project.hpp"
#include "tests/support/snapshots.hpp"

#include <atomic>

namespace allocsim::test {
namespace {

void check_row_against_report(const json& row, const json& report) {
    for (const auto& [key, value] : row.items()) {
        INFO(key);
        if (value.is_object() && report.contains(key)) {
            for (const auto& [inner, figure] : value.items()) {
                CHECK(figure == report[key][inner]);
            }
        } else if (report.contains(key) && key != "trace" && key != "strategy" && key != "capacity") {
            CHECK(value == report[key]);
        }
    }
    CHECK(row["spelled_out"] == report["strategy"]);
    CHECK(row["digest"] == report["digest"]);
}

} // namespace

TEST_CASE("a sweep's rows have the figures of replay, for any number of jobs") {
    const Project project;
    project.write("queues.jsonl", read_bytes(source_path("traces/samples/two_queues.jsonl")));
    project.write("late.jsonl",
                  "{\"format\":\"allocsim\",\"version\":1,\"baseline_bytes\":8388608}\n" + allocs_of({kMiB, 2 * kMiB}));
    project.write("snapshot.pickle",
                  pickled(snapshot_of({segment_at(100, {3, -17}), segment_at(200, {12})}, "alloc 103 2; free 103 2")));
    const json rows = project.sweep(R"({"traces": ["queues.jsonl", "late.jsonl", "snapshot.pickle"],
        "strategies": ["lds", "caching"], "capacities": [null, "10MiB"]})");
    REQUIRE(rows.size() == 12);
    for (const json& row : rows) {
        Words replay{"replay", project.path(row["trace"].get<std::string>()), "-s", row["strategy"], "--json"};
        if (!row["capacity"].is_null()) {
            replay.insert(replay.end(), {"--capacity", row["capacity"].dump()});
        }
        INFO(row);
        check_row_against_report(row, json::parse(run_program(replay).out));
    }
    // 3 MiB fit in 10, but not beside the baseline of 8.
    CHECK(rows[5]["capacity"] == 10 * kMiB);
    CHECK(rows[5]["oom"] == 1);
    CHECK(rows[10]["may_be_too_low"] == true);

    project.expect(0, "allocsim sweep suite.json -j 1 -o 1.json && allocsim sweep suite.json -j 7 -o 7.json");
    CHECK(project.read("1.json") == project.read("7.json"));
}

TEST_CASE("a sweep's bytes do not depend on where its folder is, or on where it is run from") {
    const Project project;
    project.write("a/t/good.jsonl", allocs_of({100}));
    project.write("a/t/bad.jsonl", "nonsense\n");
    project.write("a/suite.json", R"({"traces": ["t/*.jsonl", "absent.jsonl"], "strategies": ["tlsf"]})");
    project.expect(0, R"(cp -r a b && allocsim sweep "$PWD/a/suite.json" -o a.json &&
        cd b/t && allocsim sweep ../suite.json -o ../../b.json)");
    CHECK(project.read("a.json") == project.read("b.json"));
    CHECK(column_of(json::parse(project.read("a.json"))["results"], "trace") ==
          json{"t/bad.jsonl", "t/good.jsonl", "absent.jsonl"});
}

TEST_CASE("a sweep reads a trace once") {
    const Project project;
    project.write("t.jsonl", allocs_of({100}));
    project.write("suite.json", R"({"traces": ["/dev/stdin"], "strategies": ["direct", "best-fit"],
        "capacities": [1000, 2000]})");
    const json results = json::parse(project.expect(0, "cat t.jsonl | allocsim sweep suite.json --json"));
    CHECK(column_of(results["results"], "peak_footprint") == json{100, 100, 100, 100});
}

TEST_CASE("staged work does each task once, with no more groups open than threads") {
    const std::vector<std::size_t> counts{1, 5, 2, 1, 1, 1, 9, 1, 1, 3};
    const std::size_t jobs = GENERATE(1U, 3U, 50U);
    std::vector<std::atomic<std::size_t>> task_bits(counts.size());
    std::vector<std::size_t> bits_at_close(counts.size());
    std::atomic<std::size_t> open = 0;
    std::atomic<bool> has_too_many = false;
    StagedWork work{.open =
                        [&](std::size_t) {
                            if (++open > jobs) {
                                has_too_many = true;
                            }
                        },
                    .run = [&](std::size_t group, std::size_t task) { task_bits[group] += 1U << task; },
                    .close =
                        [&](std::size_t group) {
                            bits_at_close[group] = task_bits[group];
                            --open;
                        }};
    run_staged(counts, jobs, work);
    CHECK(!has_too_many);
    CHECK(open == 0);
    CHECK(bits_at_close == std::vector<std::size_t>{1, 31, 3, 1, 1, 1, 511, 1, 1, 7});

    work.open = [](std::size_t) { throw std::bad_alloc(); };
    CHECK_THROWS_AS(run_staged(counts, jobs, work), std::bad_alloc);
}

TEST_CASE("what a trace or a strategy does wrong is a failed row") {
    const Project project;
    project.write("bad.jsonl", allocs_of({1}) + "{\"op\":\"free\",\"id\":9}\n");
    project.write("good.jsonl", kHazard);
    project.write("late.jsonl", "{\"format\":\"allocsim\",\"version\":1,\"baseline_bytes\":4096}\n" + allocs_of({1}));
    const json rows = project.sweep(
        R"({"traces": ["*.jsonl"], "strategies": ["direct", "rmm-pool:initial-size=1MiB"], "capacities": [1024]})");
    CHECK_THAT(rows[0]["error"], has("bad.jsonl: line 2"));
    CHECK(!rows[0].contains("peak_footprint"));
    CHECK(rows[2]["error"].is_null());
    CHECK_THAT(rows[3]["error"], has("initial-size"));
    CHECK_THAT(rows[4]["error"], has("live before the recording"));
}

TEST_CASE("a plugin is found from the suite's folder, and its misuse is a failed row") {
    const Project project;
    const std::string spec = plugin_spec("faulty");
    project.write("ci/libmine.so", read_bytes(spec.substr(spec.find('=') + 1)));
    project.write("ci/t.jsonl", R"({"op":"alloc","id":1,"size":32}
{"op":"free","id":1,"after":[[0,1]]}
{"op":"trim"}
{"op":"trim"}
)");
    project.write("ci/suite.json", R"({"traces": ["t.jsonl"],
        "strategies": ["plugin:path=libmine.so", "plugin:path=libmine.so,fault=twice"]})");
    const json rows = json::parse(project.expect(0, "allocsim sweep ci/suite.json --json"))["results"];
    CHECK(rows[0]["peak_requested"] == 32);
    CHECK_THAT(rows[1]["error"], has("misuse"));
}

TEST_CASE("a suite's globs match files in order, each once") {
    const Project project;
    for (const char* name : {"b.json", "a[1].json", ".hidden.json", "x/c.json", "x/y/d.json", "x/e.txt"}) {
        project.write(name, allocs_of({1}));
    }
    project.expect(0, "ln -s .. x/loop");
    const auto traces = [&](const std::string& list) {
        return column_of(project.sweep(R"({"strategies": ["tlsf", "tlsf"], "traces": )" + list + "}"), "trace");
    };
    CHECK(traces(R"(["*.json"])") == json::array({"a[1].json", "b.json"}));
    CHECK(traces(R"(["./b.json", "**/?.json"])") == json{"b.json", "x/c.json", "x/y/d.json"});
    CHECK(traces(R"(["x/**"])") == json{"x/c.json", "x/e.txt", "x/y/d.json"});
    CHECK(traces(R"(["a[1].json"])") == json{"a[1].json"});
}

TEST_CASE("a bad suite is refused with its cause, and nothing is written") {
    const std::string good = R"({"traces": ["t.jsonl"], "strategies": ["tlsf"], )";
    const auto [suite, message] = GENERATE_COPY(table<std::string, std::string>(
        {{R"({"traces": ["t.jsonl", "*.pickle"], "strategies": ["tlsf"]})", "'*.pickle' matches no file"},
         {R"({"traces": ["t.jsonl"], "strategies": ["tslf"]})", "did you mean 'tlsf'"},
         {R"({"traces": [], "strategies": ["tlsf"]})", "\"traces\" must be a list of one or more"},
         {R"({"traces": ["t.jsonl"], "strategies": []})", "\"strategies\" must be a list"},
         {good + R"("capacitys": [1]})", "did you mean 'capacities'"},
         {good + R"("capacities": ["lots"]})", "capacities: 'lots' is not a size"},
         {good + R"("capacities": [0]})", "out of range"},
         {good + R"("traces": ["u.jsonl"]})", "'traces' stands twice"},
         {good + R"("tolerances": {"peak_footprnt": 1}})", "did you mean 'peak_footprint'"},
         {good + R"("tolerances": {"peak_footprint": 0.05}})", "has no unit"},
         {good + R"("tolerances": {"oom": "-1%"}})", "is not a percentage"},
         {good + R"("version": 2})", "suite version 2 is newer"},
         {good + "\n}", "line 2"},
         {"[]", "not a JSON object"},
         {"", "it is empty"}}));
    const Project project;
    project.write("t.jsonl", allocs_of({1}));
    project.write("suite.json", suite);
    CHECK_THAT(project.refusal("allocsim sweep suite.json -o r.json"), has("suite.json: ") && has(message));
    CHECK(!project.holds("r.json"));
}

TEST_CASE("a sweep never replaces its suite or a trace") {
    const Project project;
    project.write("ci/t.jsonl", allocs_of({1}));
    project.write("ci/suite.json", R"({"traces": ["*.jsonl"], "strategies": ["tlsf"]})");
    for (const std::string options : {"-o ci/suite.json", "-o ci/t.jsonl", "--csv ci/../ci/t.jsonl"}) {
        CHECK_THAT(project.refusal("allocsim sweep ci/suite.json " + options), has("would replace"));
    }
    CHECK(project.read("ci/t.jsonl") == allocs_of({1}));
    CHECK_THAT(project.refusal("allocsim sweep ci/suite.json -o r --csv ./r"), has("both need the same file"));
    CHECK_THAT(project.refusal("allocsim sweep ci/suite.json -o - --json"), has("both need standard output"));
}

} // namespace allocsim::test
