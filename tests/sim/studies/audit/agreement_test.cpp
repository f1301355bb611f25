#include "tests/support/project.hpp"

namespace allocsim::test {

TEST_CASE("replay against another strategy finds the first difference") {
    const Project project;
    std::string lines;
    for (int round = 0; round < 600; ++round) {
        lines += R"({"op":"alloc","id":"a","size":64})"
                 "\n"
                 R"({"op":"free","id":"a"})"
                 "\n";
    }
    project.write("same.jsonl", lines);
    project.write("other.jsonl", lines + R"({"op":"alloc","id":"b","size":17})");
    const std::string options = " -s tlsf:alignment=16 --against tlsf:alignment=64";

    const json same = json::parse(project.expect(0, "allocsim replay same.jsonl --json" + options))["against"];
    CHECK(same["requests_alike"] == 600);
    CHECK(same.at("mismatch").is_null());
    CHECK_THAT(project.expect(0, "allocsim replay same.jsonl" + options), has("agree throughout, on 600 requests"));

    const json other = json::parse(project.expect(1, "allocsim replay other.jsonl --json" + options))["against"];
    CHECK(other["mismatch"] == json::parse(R"({"event": 1200, "id": "b", "size": 17,
        "result": {"status": "ok", "segment": 0, "offset": 0, "length": 32},
        "reference": {"status": "ok", "segment": 0, "offset": 0, "length": 64}})"));
    CHECK_THAT(project.expect(1, "allocsim replay other.jsonl" + options),
               has("mismatch at event 1200") && has("32 bytes at 0"));
    CHECK_THAT(project.expect(1, "allocsim replay same.jsonl other.jsonl" + options),
               has("other.jsonl: a mismatch at event 1200"));
}

TEST_CASE("replay against another strategy may take all refusals alike") {
    const Project project;
    project.write("t.jsonl", allocs_of({1U << 20U}));
    const std::string command = "allocsim replay t.jsonl -s tlsf --capacity 1KiB --json";
    const json mismatch = json::parse(project.expect(1, command + " --against direct"))["against"]["mismatch"];
    CHECK(mismatch["result"]["status"] == "rejected");
    CHECK(mismatch["reference"]["status"] == "oom");
    const json alike = json::parse(project.expect(1, command + " --against direct --any-refusal"))["against"];
    CHECK(alike.at("mismatch").is_null());
    CHECK_THAT(project.refusal(command + " --any-refusal"), has("add --against"));
    CHECK_THAT(project.refusal(command + " --against tslf"), has("--against") && has("tlsf"));

    project.write("t.jsonl", allocs_of({0, 1U << 20U}));
    const std::string granted = "allocsim replay t.jsonl -s direct --against tlsf:slab-size=1KiB --any-refusal --json";
    CHECK(json::parse(project.expect(1, granted))["against"]["mismatch"]["event"] == 1);
}

TEST_CASE("a snapshot is held against another strategy from a cold start") {
    const std::string snapshot = source_path("traces/samples/h200_train.pickle.zst");
    const json report = json_of({"replay", snapshot, "--against", "caching"});
    CHECK(report["fidelity"]["first_difference"].is_null());
    CHECK(report["against"]["requests_alike"] >= report["trace"]["allocs"]);
    CHECK_THAT(run_program({"replay", snapshot, "--against", "tlsf"}).out, has("both started cold") && has("mismatch"));
}

} // namespace allocsim::test
