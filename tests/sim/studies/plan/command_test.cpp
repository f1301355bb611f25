#include "sim/studies/plan/plan.hpp"
#include "sim/studies/plan/plan_strategy.hpp"
#include "tests/sim/studies/plan/problems.hpp"
#include "tests/support/reports.hpp"
#include "tests/support/traces.hpp"

namespace allocsim::test {
namespace {

Plan plan_of(std::string_view shorthand) {
    return make_plan(sketch(shorthand), GivenOffsets::Fixed, {.effort = kStepsInEffort});
}

struct Planned {
    json report;
    std::string csv;
};

Planned plan_file(std::string_view content, const Words& options = {}, int status = 0) {
    const Scratch scratch;
    Words words{"plan", scratch.write("input", content), "-o", scratch.path("plan.csv")};
    words.insert(words.end(), options.begin(), options.end());
    json report = json_of(words, status);
    CHECK(scratch.file_count() == (status == 0 ? 2U : 1U));
    return {std::move(report), status == 0 ? read_bytes(scratch.path("plan.csv")) : ""};
}

} // namespace

TEST_CASE("a planned block keeps its bytes until its frontier completes") {
    CHECK(plan_of("alloc a 8; free a; alloc b 8").solution.height == 8_B);
    CHECK(plan_of("alloc a 8; free a after=0:1; alloc b 8; signal 0 1").solution.height == 16_B);
    CHECK(plan_of("alloc a 8; free a after=0:1; signal 0 1; alloc b 8").solution.height == 8_B);
    CHECK(plan_of("alloc a 8; free a after=0:1,1:1; signal 0 1; alloc b 8").solution.height == 16_B);
    CHECK(plan_of("alloc a 1 align=16; alloc b 3 align=16; alloc c 0").solution.height == 17_B);
}

TEST_CASE("the padding that alignment forces counts in the lower bound") {
    std::string trace;
    for (int size = 101; size <= 116; ++size) {
        trace += "alloc b" + std::to_string(size) + ' ' + std::to_string(size) + " align=256;";
    }
    const planning::Solution solution = plan_of(trace).solution;
    CHECK(solution.bound == 3941_B);
    CHECK(solution.is_optimal());
}

TEST_CASE("the verifier refuses a faulty plan") {
    const Trace trace = sketch("alloc a 8; alloc b 8 align=4; free a after=1:1; alloc c 8");
    const auto verify = [&](std::uint64_t b, std::uint64_t c) {
        verify_plan(trace, {Offset{0}, Offset{b}, Offset{c}}, 32_B);
    };
    CHECK_NOTHROW(verify(8, 16));
    CHECK_THROWS_WITH(verify(4, 16), has("overlap"));
    CHECK_THROWS_WITH(verify(9, 20), has("misaligned"));
    CHECK_THROWS_WITH(verify(8, 0), has("hazard"));
    CHECK_THROWS_WITH(verify(8, 25), has("out-of-bounds"));
}

TEST_CASE("plan honours fixed offsets and gaps, and writes them back") {
    const std::string header = "id,lower,upper,size,gaps,offset\n";
    const std::string csv = header + "pinned,0,2,4,,2\naway,0,9,3,2-6,\nguest,3,5,9,,\n";
    const Planned planned = plan_file(csv);
    CHECK(planned.csv == header + "pinned,0,2,4,,2\naway,0,9,3,2-6,6\nguest,3,5,9,,0\n");
    CHECK(planned.report["height"] == 9);
    CHECK(planned.report["buffers"] == 3);
    CHECK(planned.report["fixed"] == 1);
    CHECK(plan_file(planned.csv).csv == planned.csv);

    const std::string high = "id,lower,upper,size,offset\na,0,1,4,100\n";
    CHECK(plan_file(high).report["height"] == 104);
    CHECK(plan_file(high, {"--ignore-offsets"}).report["height"] == 4);
    CHECK(plan_file(R"({"op":"alloc","id":1,"size":4,"addr":100})").report["height"] == 4);
}

TEST_CASE("plan waits out a retire lag") {
    const std::string trace = R"({"op":"alloc","id":1,"size":8,"t":0}
                                 {"op":"free","id":1,"t":10}
                                 {"op":"alloc","id":2,"size":8,"t":20})";
    CHECK(plan_file(trace, {"--retire-lag", "5"}).report["height"] == 8);
    CHECK(plan_file(trace, {"--retire-lag", "15"}).report["height"] == 16);
}

TEST_CASE("plan tells what cannot fit from what was not found") {
    const std::string awkward = csv_of(awkward_problem());
    const json fits = plan_file(awkward, {"--capacity", "5"}).report;
    CHECK(fits["status"] == "fits");
    CHECK(fits["height"] == 5);
    CHECK(fits["max_load"] == 4);
    CHECK(fits["optimal"] == false);
    CHECK(plan_file(awkward).report["optimal"] == true);
    CHECK(plan_file(awkward, {"--capacity", "3"}, 1).report["status"] == "cannot-fit");
    CHECK(plan_file(awkward, {"--capacity", "4"}, 1).report["status"] == "cannot-fit");
    CHECK(plan_file(awkward, {"--capacity", "4", "--without", "search", "--effort", "1"}, 1).report["status"] ==
          "not-found");
    CHECK(plan_file(awkward, {"--capacity", "4", "--without", "search", "--time-limit", "20ms"}, 1).report["status"] ==
          "not-found");

    const json clash = plan_file("id,lower,upper,size,offset\na,0,2,4,0\nb,1,3,4,3\n", {}, 1).report;
    CHECK(clash["clash"] == json{{"kind", "overlap"}, {"id", "b"}, {"other", "a"}});
    CHECK(clash["height"].is_null());
}

TEST_CASE("plan answers for empty, failed and huge requests") {
    const Planned nothing = plan_file(R"({"op":"trim"})");
    CHECK(nothing.csv == "id,lower,upper,size,offset\n");
    CHECK(nothing.report["height"] == 0);
    CHECK(nothing.report["optimal"] == true);
    CHECK(plan_file("id,lower,upper,size\na,0,1,0\n").csv == "id,lower,upper,size,offset\na,0,1,0,0\n");
    CHECK(plan_file(R"({"op":"alloc","id":1,"size":4}
                       {"op":"alloc","id":2,"size":8,"failed":true}
                       {"op":"alloc","id":3,"size":6})")
              .report["height"] == 12);
    const std::string huge = "id,lower,upper,size\na,0,2,18446744073709551614\nb,1,3,1\n";
    CHECK(plan_file(huge).report["height"] == kMaxUint64);
    CHECK(plan_file(huge + "c,1,2,1\n", {}, 1).report["status"] == "cannot-fit");
}

TEST_CASE("plan refuses bad usage, and leaves its input alone") {
    const Scratch scratch;
    const std::string csv = csv_of(awkward_problem());
    const std::string input = scratch.write("input.csv", csv);
    for (const Words& options : {Words{"-o", input}, Words{"-o", scratch.path("plan.atb")}, Words{"--effort", "0"},
                                 Words{"--without", "luck"}, Words{"-o", "-", "--json"}}) {
        Words words{"plan", input};
        words.insert(words.end(), options.begin(), options.end());
        CHECK(run_program(words).status == 2);
    }
    CHECK(read_bytes(input) == csv);
    CHECK(scratch.file_count() == 1);
}

TEST_CASE("compare shows a plan, and what is left to gain") {
    const std::string sample = source_path("traces/samples/gpt_small.kineto.json.gz");
    const json comparison = json_of({"compare", sample, "-s", "caching", "--plan"});
    REQUIRE(ranking(comparison) == Words{"caching", "plan"});
    const std::uint64_t height = json_of({"plan", sample})["height"];
    CHECK(comparison["plan"]["height"] == height);
    CHECK(comparison["rows"][1]["rank"].is_null());
    CHECK(comparison["results"][1]["peak_footprint"] == height);
    CHECK(comparison["plan"]["left_to_gain"] ==
          comparison["results"][0]["peak_footprint"].get<std::uint64_t>() - height);
    CHECK_THAT(run_program({"compare", sample, "-s", "caching", "--plan"}).out, has("is left to gain"));

    const Scratch scratch;
    const ProgramResult tight = run_program({"compare", scratch.write("awkward.csv", csv_of(awkward_problem())), "-s",
                                             "best-fit", "--plan", "--capacity", "4"});
    CHECK(tight.status == 0);
    CHECK_THAT(tight.err, has("the plan is left out"));
}

TEST_CASE("plan fits the public challenging problems") {
    const std::string folder = source_path("../shared/public/minimalloc/");
    if (!std::filesystem::exists(folder)) {
        skip("the public recordings are not beside the checkout");
        return;
    }
    for (const char* letter : {"A", "B", "D", "E", "G", "H", "J"}) {
        CAPTURE(letter);
        const json report =
            json_of({"plan", folder + letter + ".1048576.csv", "--capacity", "1048576", "--effort", "100"});
        CHECK(report["height"] <= 1048576);
    }
}

TEST_CASE("many live blocks with random lifetimes get a good plan within any effort") {
    // The first is best placed in order of time, and the second by stacking.
    const auto [sizes, most_waste] =
        GENERATE(table<std::string, double>({{"max-size=4MiB", 0.002}, {"min-size=1MiB,max-size=4MiB", 0.015}}));
    const Scratch scratch;
    const std::string trace = scratch.path("churn.atb");
    REQUIRE(run_program({"gen", "churn:live=5000," + sizes, "--events", "15k", "-o", trace}).status == 0);
    const json report = json_of({"plan", trace, "--effort", "1"});
    CHECK(report["height"].get<double>() <= report["max_load"].get<double>() * (1 + most_waste));
    // One whole first fit takes dozens.
    CHECK(report["effort"] <= 3);
}

} // namespace allocsim::test
