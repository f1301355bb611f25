#include "tests/support/project.hpp"

namespace allocsim::test {
namespace {

/// Each is an alloc's keys, other than `op` and `id`; or a whole event.
using Recording = std::vector<json>;

json made_at(const std::string& file, int line, std::uint64_t size, const std::string& function = "forward") {
    return {{"size", size}, {"stack", json::array({{{"filename", file}, {"line", line}, {"name", function}}})}};
}

json tagged(const std::string& tag, std::uint64_t size) { return {{"size", size}, {"tag", tag}}; }

std::string diff_output(const Recording& before, const Recording& after, const std::string& options) {
    const Project project;
    for (const auto& [name, events] : {std::pair{"old", &before}, std::pair{"new", &after}}) {
        std::string lines;
        int id = 0;
        for (json event : *events) {
            event.emplace("op", "alloc");
            event.emplace("id", id++);
            lines += event.dump() + '\n';
        }
        project.write(name, lines);
    }
    return project.expect(0, "allocsim diff old new " + options);
}

/// By site, what it gained. Those that gained nothing are left out.
json gains(const Recording& before, const Recording& after) {
    const json diff = json::parse(diff_output(before, after, "--json"));
    json by_site = json::object();
    std::int64_t sum = 0;
    for (const json& site : diff["sites"]) {
        sum += site["delta"].get<std::int64_t>();
        if (site["delta"] != 0) {
            by_site[site["site"].get<std::string>()] = site["delta"];
        }
    }
    CHECK(diff["delta"] == sum);
    return by_site;
}

} // namespace

TEST_CASE("diff compares each recording's own peak") {
    const json free_first{{"op", "free"}, {"id", 0}};
    const Recording before{tagged("early", 100), tagged("weights", 50), free_first, tagged("late", 60)};
    const Recording after{tagged("early", 100), tagged("weights", 50), free_first, tagged("late", 130)};
    CHECK(gains(before, after) == json{{"late", 130}, {"early", -100}});
    CHECK_THAT(diff_output(before, after, ""),
               has("grew from 150 B to 180 B: +30 B (+20.0%)") && has("event 1 of old, and at event 3 of new"));
    CHECK_THAT(diff_output(before, before, ""), has("Every site holds the same"));
}

TEST_CASE("diff counts a request that failed at the peak, and no earlier one") {
    const auto failed = [](const std::string& tag, int size) {
        return json{{"size", size}, {"tag", tag}, {"failed", true}};
    };
    CHECK(gains({tagged("a", 10)}, {failed("small", 1), tagged("a", 10), failed("huge", 900)}) == json{{"huge", 900}});
}

TEST_CASE("diff knows a line again after it has moved") {
    const Recording before{made_at("m.py", 10, 100), made_at("m.py", 11, 200), made_at("m.py", 12, 300)};
    SECTION("with its function, onto its neighbour's number, while all sizes double") {
        CHECK(gains(before, {made_at("m.py", 11, 200), made_at("m.py", 12, 400), made_at("m.py", 13, 600)}) ==
              json{{"m.py:11 (forward)", 100}, {"m.py:12 (forward)", 200}, {"m.py:13 (forward)", 300}});
    }
    SECTION("below a new line") {
        const Recording after{made_at("m.py", 10, 100), made_at("m.py", 11, 7), made_at("m.py", 12, 200),
                              made_at("m.py", 13, 333)};
        CHECK(gains(before, after) == json{{"m.py:11 (forward)", 7}, {"m.py:13 (forward)", 33}});
        CHECK_THAT(diff_output(before, after, ""),
                   has("m.py:11 (forward) [new]") && has("m.py:13 (forward) [was line 12]"));
    }
    SECTION("by another distance than its neighbours, while all sizes double") {
        CHECK(gains(before, {made_at("m.py", 11, 200), made_at("m.py", 15, 400), made_at("m.py", 30, 600)}) ==
              json{{"m.py:11 (forward)", 100}, {"m.py:15 (forward)", 200}, {"m.py:30 (forward)", 300}});
    }
    SECTION("into the place of a deleted one") {
        CHECK(gains(before, {made_at("m.py", 10, 200), made_at("m.py", 11, 300)}) == json{{"m.py:10 (forward)", -100}});
    }
    SECTION("past the others") {
        CHECK(gains(before, {made_at("m.py", 10, 200), made_at("m.py", 11, 300), made_at("m.py", 20, 100)}).empty());
    }
    SECTION("but not in another function") {
        CHECK(gains({before[0]}, {made_at("m.py", 10, 100, "step")}) ==
              json{{"m.py:10 (step)", 100}, {"m.py:10 (forward)", -100}});
    }
}

TEST_CASE("diff knows a file again in another checkout, and keeps files of one name apart") {
    CHECK(gains({made_at("/ci/1/data/util.py", 5, 10), made_at("/ci/1/net/util.py", 5, 20)},
                {made_at(R"(C:\my app\net\util.py)", 9, 25), made_at(R"(C:\my app\data\util.py)", 5, 10),
                 made_at(R"(C:\my app\aux\util.py)", 5, 3)}) ==
          json{{R"(C:\my app\net\util.py:9 (forward))", 5}, {R"(C:\my app\aux\util.py:5 (forward))", 3}});
    const auto [old_frame, new_frame] = GENERATE(
        table<std::string, std::string>({{"/a/t.py(3): f", "/b/c/t.py(8): f"},
                                         {R"(File "/a/t.py", line 3, in f)", R"(File "/b/t.py", line 40, in f)"},
                                         {"/a/kernel.cu:12", "kernel.cu:14"}}));
    CHECK(gains({{{"size", 1}, {"stack", old_frame}}}, {{{"size", 3}, {"stack", new_frame}}}) == json{{new_frame, 2}});
}

TEST_CASE("diff goes by tags, and joins those whose numbers are all new") {
    CHECK(gains({tagged("layer 1", 5), tagged("layer 2", 5), tagged("request 17", 10), tagged("cuda:0", 1)},
                {tagged("layer 1", 5), tagged("layer 2", 6), tagged("layer 3", 4), tagged("request 905", 10),
                 tagged("request 906", 10), tagged("cuda:0", 1), tagged("cuda:1", 2)}) ==
          json{{"layer 2", 1}, {"layer 3", 4}, {"request N", 10}, {"cuda:1", 2}});
}

TEST_CASE("without stacks or tags, diff goes by marks and sizes") {
    const json load{{"op", "mark"}, {"name", "load"}};
    const json train{{"op", "mark"}, {"name", "train"}};
    const json block{{"size", 64}};
    const json site = json::parse(
        diff_output({load, block, train, block}, {load, block, train, block, {{"size", 512}}}, "--json"))["sites"][0];
    CHECK(site["site"] == "allocated after 'train'");
    CHECK(site["parts"][0]["via"] == "blocks of 512 B");
    CHECK(site["parts"][0]["delta"] == 512);
}

TEST_CASE("under a strategy, diff shows waste that grew while requests did not") {
    const Recording before{tagged("a", 1024), tagged("b", 1024)};
    const Recording after{tagged("a", 1025), tagged("b", 1023)};
    const json diff = json::parse(diff_output(before, after, "-s tlsf:alignment=256 --json"));
    CHECK(diff["delta"] == 0);
    CHECK(diff["old"]["peak_footprint"] == 2048);
    CHECK(diff["new"]["peak_footprint"] == 2304);
    CHECK(diff["new"]["at_peak"]["rounding"] == 256);
    CHECK(column_of(diff["sites"], "delta") == json{1, -1});
}

TEST_CASE("a tag and a frame stay text in diff's Markdown and on a terminal") {
    const Recording after{tagged(hostile + "\x1b\n# www.a.b http://c _d_", 9), made_at("<m>.py", 1, 9, "__init__")};
    CHECK_THAT(diff_output({tagged("a", 1)}, after, "--markdown -"),
               has(R"(a&#124;b &#38;amp; 'x'\\x1b\\x0a\# www\.a.b http\://c \_d\_ \[new\] |)") &&
                   has(R"(&#60;m&#62;.py:1 (\_\_init\_\_))") && !has("</script>"));
    CHECK_THAT(diff_output({tagged("a", 1)}, after, ""), has(hostile + R"(\x1b\x0a)"));
}

TEST_CASE("diff names the line that strands memory, where no site grew") {
    const json log = made_at("log.py", 7, 16);
    const json weights = tagged("weights", 2000);
    const json half = tagged("scratch", 500);
    const json whole = tagged("scratch", 1000);
    const auto free_of = [](int id) { return json{{"op", "free"}, {"id", id}}; };
    const Recording before{weights, half, half, log, weights, free_of(1), free_of(2), whole};
    const Recording after{weights, half, log, half, weights, free_of(1), free_of(3), whole};
    CHECK_THAT(diff_output(before, after, "-s best-fit"),
               has("Every site holds the same") && has("1000 B is stranded by 16 B in 1 block (log.py:7 (forward)"));
    CHECK_THAT(diff_output(after, after, "-s best-fit"), !has("stranded by"));
}

} // namespace allocsim::test
