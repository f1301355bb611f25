#include "tests/support/made_up_run.hpp"
#include "tests/support/prose.hpp"
#include "traces/base/text.hpp"

#include <numeric>

namespace allocsim::test {
namespace {

/// Each rank has 1 MiB of weights and a buffer, which is larger on rank 7.
void write_ranks(const Project& project, int count, std::uint64_t large = raw(5_MiB)) {
    for (int rank = 0; rank < count; ++rank) {
        MadeUpRun run;
        run.alloc(raw(1_MiB), {"train.py:1 (build)"});
        run.alloc(rank == 7 ? large : raw(1_MiB) + static_cast<std::uint64_t>(rank), {"train.py:2 (route)"});
        project.write(fmt::format("job/node{}/rank{}.jsonl", rank / 8, rank), run.lines());
    }
}

} // namespace

TEST_CASE("many ranks give one table, with the worst explained against the median") {
    const Project project;
    write_ranks(project, 21);
    const std::string printed = project.expect(0, "allocsim replay job -s direct --json -j 1");
    CHECK(printed == project.expect(0, "allocsim replay job/node*/* -s direct --json -j 4"));
    const json result = json::parse(printed);
    REQUIRE(result["ranks"].size() == 21);
    CHECK(result["worst"] == "job/node0/rank7.jsonl");
    CHECK(result["ranks"][0]["name"] == result["worst"]);
    CHECK(result["peak_requested"] == raw(6_MiB));
    CHECK(result["median"] == "job/node1/rank11.jsonl");
    CHECK(result["against_median"]["sites"] ==
          json::array({{{"site", "train.py:2 (route)"}, {"worst", raw(5_MiB)}, {"median", raw(1_MiB) + 11}}}));
    const std::string text = project.expect(0, "allocsim replay job -s direct --timeline t.csv");
    CHECK_THAT(text, has("Of 21 ranks, node0/rank7.jsonl peaks highest") && has("most at train.py:2 (route)") &&
                         has("... 8 more"));
    CHECK_THAT(project.read("t.csv"), has(",6291456,"));
    CHECK_THAT(project.expect(0, "allocsim replay job -s direct -v"), !has("... 8 more") && has("rank3.jsonl"));
}

TEST_CASE("a failed rank comes first though it holds least, and every GPU of a file is a rank") {
    const json result =
        json_of({"replay", h200_snapshot("default"), h200_snapshot("oom"), h200_snapshot("max_split")}, 1);
    CHECK(column_of(result["ranks"], "name") ==
          json{h200_snapshot("oom"), h200_snapshot("max_split"), h200_snapshot("default")});
    CHECK(result["ranks"][0]["fatal_oom"]["cause"] == "refused");
    const Project project;
    write_ranks(project, 3);
    project.expect(0, "mkdir one && tar -C job/node0 -cf one/all.tar .");
    CHECK(json::parse(project.expect(0, "allocsim replay one --json"))["ranks"].size() == 3);
}

TEST_CASE("an unreadable rank is reported and hides no other, and a folder's other files are passed over") {
    const Project project;
    write_ranks(project, 12);
    project.write("job/config.json", R"({"lr": 1})");
    project.write("job/train.log", "step 1\n");
    project.write("job/.hidden/rank99.jsonl", "x");
    const ProgramResult clean = project.run("allocsim replay job");
    CHECK(clean.status == 0);
    CHECK_THAT(clean.err, has("passed over 2 files"));
    project.write("job/node0/rank0.jsonl", GENERATE("", "\x01\x02", R"({"op":"free","id":1})"));
    for (const std::string command : {"replay", "fit", "tune"}) {
        const json result = json::parse(project.expect(2, "allocsim " + command + " job --json"));
        CHECK(column_of(result["unreadable"], "name") == json{"job/node0/rank0.jsonl"});
        CHECK(result[command == "replay" ? "ranks" : "devices"].size() == 11);
        CHECK(result.value("at_least", true));
    }
    CHECK_THAT(project.expect(2, "allocsim replay job"), has("1 more could not be read") && has("rank7.jsonl"));
    CHECK_THAT(project.refusal("mkdir empty && allocsim replay empty"), has("the folder has no file"));
    CHECK_THAT(project.refusal("cp job/node0/rank0.jsonl empty && allocsim fit empty"), has("empty/rank0.jsonl"));
}

TEST_CASE("fit and tune of many ranks serve every one of them") {
    const Project project;
    write_ranks(project, 20);
    // It asks for less than rank 7, but needs more: the hole of its first block is too small for the third.
    MadeUpRun holes;
    const auto first = holes.alloc(raw(3_MiB), {});
    holes.alloc(raw(1_MiB), {});
    holes.free({first});
    holes.alloc(raw(4_MiB), {});
    project.write("job/node2/rank20.jsonl", holes.lines());
    const json fit = json::parse(project.expect(0, "allocsim fit job -s best-fit --step 1MiB --json"));
    CHECK(fit["capacity"] == raw(8_MiB));
    CHECK(fit["results"][0]["deciding"] == "job/node2/rank20.jsonl");
    CHECK(fit["devices"].size() == 21);
    CHECK(fit["lower_bound"] == raw(6_MiB));
    const json tuned = json::parse(project.expect(0, "allocsim tune job -s caching --json"));
    project.expect(0, R"(allocsim replay job -s "$1" --capacity "$2")",
                   {tuned["best"]["strategy"], tuned["best_needs"].dump()});
    CHECK(json::parse(project.expect(
              0, "allocsim fit job/node0/* job/node1/* <(cat job/node2/rank20.jsonl) -s best-fit --step 1MiB --json"))
              ["capacity"] == raw(8_MiB));
}

TEST_CASE("the timeline has every event's breakdown and categories, which add up") {
    const Project project;
    const std::string trace = source_path("traces/samples/h200_train.pickle.zst");
    const json report =
        json::parse(project.expect(0, R"(allocsim replay "$1" --timeline t.csv --at 700 --json)", {trace}));
    const std::string csv = project.read("t.csv");
    const std::vector<std::string_view> lines = split_at(csv, '\n');
    REQUIRE(lines.size() == 1 + report["trace"]["events"].get<std::size_t>());
    const std::vector<std::string_view> names = split_at(lines[0], ',');
    for (std::size_t event = 0; event + 1 < lines.size(); ++event) {
        std::vector<std::uint64_t> row;
        for (const std::string_view cell : split_at(lines[event + 1], ',')) {
            row.push_back(parse_digits(cell).value_or(0));
        }
        REQUIRE(row[0] == event);
        REQUIRE(row[2] == std::reduce(row.begin() + 3, row.begin() + 8));
        REQUIRE(row[3] == std::reduce(row.begin() + 8, row.begin() + 14));
        for (std::size_t column = 2; event == 700 && column < 14; ++column) {
            const json& moment = report["explanation"]["at"][0];
            CHECK((column < 8 ? moment : moment["categories"]).at(std::string(names[column])) == row[column]);
        }
    }
    MadeUpRun run;
    run.mark(hostile);
    run.alloc(8, {});
    project.write("t.jsonl", run.lines());
    CHECK_THAT(project.expect(0, "allocsim replay t.jsonl -s direct --timeline -"),
               has(",\"'=1+1,") && has("\n1,0,8,8,0,0,0,0,,,,,,,\n"));
}

TEST_CASE("the text opens with the answer, and fits a screen") {
    const auto lines_of = [](const Words& arguments) {
        const std::string text = run_program(arguments).out;
        const std::vector<std::string_view> lines = split_at(text, '\n');
        return Words(lines.begin(), lines.end());
    };
    for (const char* name : {"default", "expandable", "oom", "limit_expandable", "record_stream"}) {
        const Words lines = lines_of({"replay", h200_snapshot(name)});
        const Words summary = any_json_of({"replay", h200_snapshot(name)})["summary"];
        CHECK(Words(lines.begin(), lines.begin() + 4) == Words{summary.at(0), summary.at(1), summary.at(2), ""});
        CHECK(lines.size() <= 50);
        CHECK_THAT(json(lines).dump(), !has(" 0 B") && !has("external") && has("leak "));
    }
    CHECK_THAT(lines_of({"replay", h200_snapshot("default"), "--capacity", "1000MiB"}).at(1),
               has("exceed the capacity") || has("smaller pieces"));
}

} // namespace allocsim::test
