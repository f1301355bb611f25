#include "tests/support/project.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {

TEST_CASE("a converted trace keeps its allocator and says that it was cut off") {
    const Project project;
    const std::string suffix = GENERATE(".jsonl", ".atb");
    project.write("log.csv", "1,01:00:00.000000,allocate,0xa,9,0x0\n1,01:00:01.0");
    project.write("events", "{\"op\":\"alloc\",\"id\":1,\"size\":8}\n" + std::string(9, '\0'));
    project.write("profile", read_bytes(source_path("traces/samples/gpt_small.kineto.json.gz")));
    for (const std::string name : {"log.csv", "events", "profile"}) {
        project.expect(0, R"(allocsim convert "$1" once.jsonl && allocsim convert once.jsonl "twice$2")",
                       {name, suffix});
        const LoadedTrace original = load_trace(project.path(name));
        const LoadedTrace converted = load_trace(project.path("twice" + suffix));
        CHECK(converted.trace.header.default_allocator == original.trace.header.default_allocator);
        CHECK(converted.trace.header.allocator.empty());
        CHECK(converted.trace.header.cut_off == original.trace.header.cut_off);
        CHECK(converted.warnings == (name == "profile" ? Words{} : original.warnings));
    }
    CHECK(load_trace(project.path("twice" + suffix)).trace.header.gpu_allocator == "caching");
}

TEST_CASE("every result of interval CSV says how upper was read") {
    const Project project;
    project.write("b.csv", "id,lower,upper,size\na,0,1,4\nb,1,2,4\n");
    project.expect(0, "allocsim convert b.csv b.atb");
    for (const std::string command :
         {"plan b.csv", "plan b.atb", "plan b.csv -o - 2>&1", "replay b.csv", "replay b.csv --html -", "compare b.csv",
          "info b.csv", "fit b.csv", "diff b.csv b.atb", "tune b.csv -s tlsf"}) {
        CHECK_THAT(project.expect(0, "allocsim " + command), has("read as exclusive") && has("--inclusive-upper"));
    }
    CHECK_THAT(project.expect(0, "allocsim plan b.csv --inclusive-upper"),
               has("read as inclusive") && has("exclusive"));
    const json plan = json_of({"plan", project.path("b.csv"), "--inclusive-upper"});
    CHECK(plan["height"] == 8);
    CHECK(plan["trace"]["upper"] == json{{"read_as", "inclusive"}, {"other", "exclusive"}});
    project.write("end.csv", "id,lower,end,size\na,0,1,4\n");
    CHECK_THAT(project.expect(0, "allocsim plan end.csv"), !has("read as"));
}

TEST_CASE("a suite chooses how upper is read") {
    const Project project;
    for (const char* name : {"a.csv", "iree.csv"}) {
        project.write(name, "id,lower,upper,size\na,0,1,4\nb,1,2,4\n");
    }
    const std::string suite = R"({"traces": ["*.csv"], "strategies": ["direct"], "inclusive_upper": )";
    CHECK(column_of(project.sweep(suite + "true}"), "peak_requested") == json{8, 8});
    const json rows = project.sweep(suite + R"(["ir*.csv"]})");
    CHECK(column_of(rows, "peak_requested") == json{4, 8});
    CHECK(column_of(column_of(rows, "upper"), "read_as") == json{"exclusive", "inclusive"});
    CHECK_THAT(
        project.expect(0, "allocsim sweep suite.json --shard 1/1 -o shard.json >&2 && allocsim merge shard.json"),
        has("exclusive in a.csv. If it is inclusive") && has("inclusive in iree.csv"));
    project.write("suite.json", suite + R"(["other.csv"]})");
    CHECK_THAT(project.refusal("allocsim sweep suite.json"), has("'other.csv' is not among the traces"));
}

} // namespace allocsim::test
