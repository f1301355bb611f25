#include "tests/support/profiles.hpp"
#include "tests/support/project.hpp"

namespace allocsim::test {
namespace {

std::string scan_program() { return source_path("traces/samples/jax_scan_train.hlo.pb.zst"); }

/// `mul` makes 1000 bytes at 0, and then `add` 300 at that offset, both at line 9 of train.py.
std::string small_program(std::uint64_t second_offset) {
    std::string instructions;
    std::string assignment = proto(3, proto(2, 64) + proto(5, 1));
    for (const auto& [id, name, size] : {std::tuple{1U, "mul", 1000U}, std::tuple{2U, "add", 300U}}) {
        instructions += proto(2, proto(1, "fusion") + proto(7, proto(2, name) + proto(15, 1)) + proto(35, id));
        assignment += proto(1, proto(1, id) + proto(2, size) + proto(3, proto(4, id)));
    }
    const std::string frames = proto(1, "train.py") + proto(2, "step") +
                               proto(3, proto(1, 1) + proto(2, 1) + proto(3, 9)) + proto(4, proto(1, 1));
    assignment += proto(3, proto(2, 1340) + proto(9, proto(1, 1)) + proto(9, proto(1, 2) + proto(2, second_offset)));
    assignment += proto(4, proto(1, proto(2, 1)) + proto(1, proto(2, 2)));
    return proto(1, proto(1, "jit_step") + proto(3, instructions) + proto(17, frames)) + proto(3, assignment);
}

} // namespace

TEST_CASE("a compiled program is replayed at XLA's own offsets") {
    const json report = json_of({"replay", scan_program()});
    CHECK(report["trace"]["format"] == "xla-hlo");
    CHECK(report["peak_requested"] == 31'697'416);
    CHECK(report["peak_footprint"] == 31'713'208);
    CHECK(report["violation_count"] == 0);
    CHECK(report["trace"]["baseline_bytes"] == 3'141'120 + 44 + 28);
    CHECK_THAT(report["explanation"]["peak"]["sites"][0]["site"].get<std::string>(), has("jvp()/while/body"));
    CHECK(json_of({"info", scan_program()})["ops"]["alloc"] == 95);
}

TEST_CASE("a plan of a compiled program keeps each group together, and is held against XLA's") {
    const json plan = json_of({"plan", scan_program(), "--effort", "1"});
    CHECK(plan["buffers"] == 86);
    CHECK(plan["compiled_height"] == 31'712'772);
    CHECK(plan["height"] <= plan["compiled_height"]);
    const Project project;
    project.expect(0, "allocsim convert \"$1\" a.csv", {scan_program()});
    CHECK(json_of({"plan", project.path("a.csv")})["height"] == 31'712'772);
}

TEST_CASE("an overlap at a program's offsets is found") {
    const Scratch scratch;
    const json sound = json_of({"replay", scratch.write("a.pb", small_program(1024))});
    CHECK(sound["explanation"]["peak"]["sites"][0]["site"] == "mul, at train.py:9 (step)");
    CHECK(json_of({"replay", scratch.write("b.pb", small_program(512))}, 1)["violations"][0]["kind"] == "overlap");
    CHECK(json_of({"plan", scratch.path("b.pb")})["compiled_height"].is_null());
}

TEST_CASE("a program that is not compiled, or is cut, is refused with its cause") {
    const Project project;
    project.write("before.pb", proto(1, proto(1, "jit_step") + proto(2, "main")));
    CHECK_THAT(project.refusal("allocsim info before.pb"), has("after_optimizations.hlo.pb"));
    project.write("cut.pb", read_content(scan_program()).substr(0, 150'000));
    CHECK_THAT(project.refusal("allocsim info cut.pb"), has("cut off"));
}

TEST_CASE("a profile's block of temporaries is explained through its program") {
    const ModelledRun run =
        run_bfc("alloc result 1340; alloc more 512; alloc heap 1340; free heap", "bfc", 1_GiB, 1_GiB);
    const Scratch scratch;
    const std::string path = scratch.write("a.pb", programs_plane(small_program(1024)) + profile_of(run.events, 1_GiB));
    const json sites = json_of({"replay", path})["explanation"]["peak"]["sites"];
    CHECK(column_of(sites, "site") == json{"step", "temporaries of jit_step"});
    CHECK(column_of(sites[1]["parts"], "via") == json{"mul", "add"});
    CHECK(json_of({"replay", path, "--device", "jit_step"})["peak_requested"] == 1300);
    CHECK(json_of({"replay", scratch.write("b.pb", programs_plane(small_program(1024)))})["peak_requested"] == 1300);
}

} // namespace allocsim::test
