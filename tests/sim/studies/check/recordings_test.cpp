#include "tests/support/project.hpp"
#include "tests/support/prose.hpp"
#include "tests/support/snapshots.hpp"

namespace allocsim::test {
namespace {

/// A snapshot in which each GPU makes one request of that many MiB.
std::string gpus_holding(const std::vector<std::int64_t>& sizes) {
    json snapshot{{"segments", json::array()}, {"device_traces", json::array()}};
    for (const std::int64_t size : sizes) {
        json segment = segment_at(100'000 * (snapshot["segments"].size() + 1), {size});
        segment["device"] = snapshot["segments"].size();
        const std::string range = fmt::format("{} {}", segment["address"].get<std::uint64_t>() / kMiB, size);
        snapshot["device_traces"].push_back(history_of(fmt::format("segment_alloc {0}; alloc {0}", range)));
        snapshot["segments"].push_back(segment);
    }
    return pickled(snapshot);
}

std::string profile_on(int device_type, int events) {
    json list = json::array();
    for (int event = 0; event < events; ++event) {
        list.push_back(
            {{"name", "[memory]"},
             {"ts", event},
             {"args", {{"Device Type", device_type}, {"Device Id", 0}, {"Addr", 4096 * (event + 1)}, {"Bytes", 512}}}});
    }
    return json{{"traceEvents", list}}.dump();
}

/// A project whose baseline has the recording `run`.
class Guarded : public Project {
public:
    Guarded(const std::string& recording, const std::string& suite) {
        write("run", recording);
        write("suite.json", suite);
        expect(0, "allocsim sweep suite.json -o results.json && allocsim check results.json --baseline baseline.json "
                  "--update");
    }

    /// The verdict on the one row, once the recording is replaced.
    [[nodiscard]] json check_with(const std::string& recording, int status) const {
        write("run", recording);
        return json::parse(expect(status, "allocsim sweep suite.json -o results.json >/dev/null && allocsim check "
                                          "results.json --baseline baseline.json --json"))["results"][0];
    }
};

const std::string plain_suite = R"({"traces": ["run"]})";

} // namespace

TEST_CASE("a recording's own peak is judged whatever the suite's strategies") {
    const std::string suite = GENERATE(std::string(R"({"traces": ["run"], "strategies": ["caching"]})"),
                                       std::string(R"({"traces": ["run"], "strategies": ["best-fit"]})"), plain_suite);
    const Guarded project(read_bytes(h200_snapshot("expandable")), suite);
    const json verdict = project.check_with(read_bytes(h200_snapshot("max_split")), 1);
    CHECK(verdict["status"] == "worse");
    CHECK(verdict["changes"].back() == json{{"metric", "recorded.peak_reserved"},
                                            {"old", 1214 * kMiB},
                                            {"new", 2154 * kMiB},
                                            {"tolerance", 0},
                                            {"regression", true}});
}

TEST_CASE("a sweep shows that a recording failed") {
    const Project project;
    project.write("run", read_bytes(h200_snapshot("oom")));
    const json rows = project.sweep(R"({"traces": ["run"], "strategies": ["recorded", "caching", "tlsf"]})");
    CHECK(column_of(rows, "oom") == json{1, 1, 0});
    CHECK(column_of(rows, "died_in_recording") == json{1, 1, 1});
    CHECK(rows[1]["spread"]["failed_runs"] == 1);
    CHECK_THAT(project.expect(0, "allocsim sweep suite.json"), has("1 when recorded"));
}

TEST_CASE("a baseline of version 0.1 passes against its own recording though that failed") {
    const Project project;
    project.write("oom.pickle.zst", read_bytes(h200_snapshot("oom")));
    project.write("record_stream.pickle.zst", read_bytes(h200_snapshot("record_stream")));
    project.write("suite.json", R"({"traces": ["*.zst"], "strategies": ["caching"], "capacities": [null, "900MiB"]})");
    project.expect(0, R"(allocsim sweep suite.json -o results.json && allocsim check results.json --baseline "$1")",
                   {source_path("tests/released/0.1/h200.results.json")});
}

TEST_CASE("every GPU of a recording counts") {
    const Guarded project(gpus_holding({40'000, 100}), R"({"traces": ["run"], "strategies": ["caching"]})");
    project.expect(0, "cp run old");
    const json verdict = project.check_with(gpus_holding({40'000, 39'000}), 1);
    CHECK(verdict["status"] == "worse");
    CHECK(verdict["changes"][0]["device"] == "cuda:1");
    const json diff = json::parse(project.expect(0, "allocsim diff old run --json"));
    CHECK(diff["device"] == "cuda:1");
    CHECK(diff["delta"] == 38'900 * kMiB);
    CHECK(column_of(diff["devices"], "delta") == json{38'900 * kMiB, 0});
    CHECK_THAT(project.expect(0, "allocsim sweep suite.json --csv -"), has(",cuda:0\n") && has(",cuda:1\n"));

    CHECK(project.check_with(gpus_holding({40'000}), 1)["status"] == "incomparable");
    CHECK(project.check_with(gpus_holding({40'000, 100, 50}), 1)["status"] == "incomparable");

    project.write("run", gpus_holding({100, 300, 200}));
    CHECK(json_of({"fit", project.path("run")})["capacity"] == 300 * kMiB);
    CHECK(json_of({"fit", project.path("run"), "--device", "2"})["capacity"] == 200 * kMiB);
    CHECK(json_of({"tune", project.path("run")})["others"].size() == 2);
    const json shown = json_of({"replay", project.path("run")})["trace"];
    CHECK(shown["device"] == "cuda:1");
    CHECK_THAT(shown["warnings"].dump(), has("also has cuda:2 (peak 200.0 MiB), cuda:0 (peak 100.0 MiB)"));
}

TEST_CASE("a check fails until a person accepts a recording that is not comparable") {
    const auto steps = [](int count) {
        std::string lines;
        for (int step = 0; step < count; ++step) {
            lines += fmt::format(R"({{"op":"mark","name":"step {0}"}}{1}{{"op":"alloc","id":{0},"size":64}}{1})", step,
                                 '\n');
        }
        return lines;
    };
    using Swap = std::tuple<std::string, std::string, std::string>;
    const auto [before, after, reason] = GENERATE_COPY(
        Swap{steps(2), R"({"op":"mark","name":"start"})", "no requests"},
        Swap{gpus_holding({100}), pickled(snapshot_of({segment_at(100, {50})}, "")), "needs its history"},
        Swap{profile_on(1, 10), profile_on(0, 10), "CPU's memory"},
        Swap{steps(40), steps(40).substr(0, 2000), "cut off"}, Swap{steps(8), steps(4), "steps fell from 8 to 4"},
        Swap{profile_on(1, 10), profile_on(1, 5), "events fell from 10 to 5"});
    const Guarded project(before, plain_suite);
    const json verdict = project.check_with(after, 1);
    CHECK(verdict["status"] == "incomparable");
    CHECK_THAT(verdict["reasons"].dump(), has(reason));
    project.expect(0, "allocsim check results.json --baseline baseline.json --update");
    CHECK(project.check_with(after, 0)["status"] == "same");
}

TEST_CASE("a row that never ran cannot be accepted") {
    const Project project;
    project.write("suite.json", R"({"traces": ["mistyped.pickle"]})");
    project.expect(0, "allocsim sweep suite.json -o results.json");
    CHECK_THAT(project.refusal("allocsim check results.json --baseline baseline.json --update"),
               has("mistyped.pickle, recorded never ran"));
    CHECK(!project.holds("baseline.json"));
    CHECK_THAT(project.expect(1, "allocsim check results.json --baseline results.json"),
               has("still broken") && !has("--update"));
}

} // namespace allocsim::test
