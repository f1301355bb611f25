#include "tests/support/project.hpp"

namespace allocsim::test {
namespace {

const std::string sweep_and_check = "allocsim sweep suite.json -o r.json >/dev/null && allocsim check r.json "
                                    "--baseline b.json ";

/// Its baseline has `t.jsonl`, of one block of 1,000 bytes, under `direct`.
class GuardedProject : public Project {
public:
    explicit GuardedProject(const std::string& more_keys = "") {
        write("t.jsonl", allocs_of({1000}));
        write("suite.json", R"({"traces": ["*.jsonl"], "strategies": ["direct"])" + more_keys + "}");
        expect(0, sweep_and_check + "--update");
    }

    [[nodiscard]] json checked(int status, const std::string& options = "") const {
        return json::parse(expect(status, sweep_and_check + "--json " + options))["results"];
    }
};

} // namespace

TEST_CASE("one byte more fails a check, until it is accepted") {
    const GuardedProject project;
    CHECK(project.read("b.json") == project.read("r.json"));
    CHECK(project.checked(0)[0]["status"] == "same");

    project.write("t.jsonl", allocs_of({1001}));
    CHECK(project.checked(1)[0]["changes"] ==
          json::parse(R"([{"metric":"peak_footprint","old":1000,"new":1001,"tolerance":0,"regression":true}])"));
    CHECK_THAT(project.expect(1, sweep_and_check), has("worse: t.jsonl, direct") && has("from 1000 B to 1001 B") &&
                                                       has("the program itself asks for more"));
    CHECK_THAT(project.expect(0, sweep_and_check + "--update"), has("The baseline is updated"));
    CHECK(project.checked(0)[0]["status"] == "same");
}

TEST_CASE("a tolerance allows exactly so much") {
    const auto [tolerance, most] =
        GENERATE(table<std::string, std::uint64_t>({{R"("2.5%")", 1025}, {R"("1KiB")", 2024}, {"7.0", 1007}}));
    const GuardedProject project(R"(, "tolerances": {"peak_footprint": )" + tolerance + "}");
    project.write("t.jsonl", allocs_of({most}));
    CHECK(project.checked(0)[0]["status"] == "tolerated");
    CHECK(project.checked(1, "--tolerance 0")[0]["status"] == "worse");
    project.write("t.jsonl", allocs_of({most + 1}));
    CHECK(project.checked(1)[0]["status"] == "worse");
}

TEST_CASE("other metrics are judged once they have a tolerance") {
    const GuardedProject project;
    project.write("t.jsonl", allocs_of({500, 500}));
    CHECK(project.checked(0)[0]["status"] == "same");
    CHECK(project.checked(1, "--tolerance driver.reserves=0")[0]["changes"][0]["metric"] == "driver.reserves");
}

TEST_CASE("a new failure fails a check though the footprint falls") {
    const GuardedProject project(R"(, "capacities": [2000])");
    project.write("t.jsonl", allocs_of({10, 3000}));
    CHECK_THAT(project.expect(1, sweep_and_check), has("oom rose from 0 to 1, first at event 1 (capacity)"));
    // A request for nothing is rejected, and is no failure.
    project.write("t.jsonl", allocs_of({1000, 0}));
    CHECK(project.checked(0)[0]["status"] == "same");
    CHECK(json::parse(project.read("r.json"))["results"][0]["rejected"] == 1);
}

TEST_CASE("a new violation or rejection fails a check, also in a new row") {
    const Project project;
    project.write("t.jsonl", allocs_of({32}));
    project.write("suite.json", R"({"traces": ["*.jsonl"], "strategies": ["tlsf:defects=true"], "capacities": [32]})");
    project.expect(0, sweep_and_check + "--update");
    project.write("t.jsonl", allocs_of({32}) + "{\"op\":\"alloc\",\"id\":5,\"size\":1,\"align\":4096}\n");
    CHECK_THAT(project.expect(1, sweep_and_check), has("rejected rose from 0 to 1"));
    project.write("t.jsonl", kHazard);
    project.write("u.jsonl", kHazard);
    CHECK_THAT(project.expect(1, sweep_and_check),
               has("violation_count rose from 0 to 1, first at event 2 (hazard)") && has("worse: u.jsonl"));
}

TEST_CASE("rows that vanish or break fail a check, and better and new ones pass") {
    const GuardedProject project;
    project.write("t.jsonl", allocs_of({900}));
    project.write("u.jsonl", allocs_of({5}));
    CHECK(column_of(project.checked(0), "status") == json::array({"better", "new"}));

    project.expect(0, "rm t.jsonl");
    CHECK(column_of(project.checked(1), "status") == json::array({"new", "vanished"}));
    CHECK_THAT(project.expect(1, sweep_and_check), has("it had peak_footprint 1000 B"));

    project.write("t.jsonl", "nonsense\n");
    project.write("u.jsonl", "nonsense\n");
    CHECK(column_of(project.checked(1, "--benchmark g.json"), "status") == json::array({"broken", "broken"}));
    CHECK(project.read("g.json") == "[]\n");
    project.expect(0, "cp r.json b.json");
    project.write("u.jsonl", allocs_of({5}));
    CHECK(column_of(project.checked(1), "status") == json::array({"still-broken", "better"}));
}

TEST_CASE("a baseline outlives new parameters and another spelling of a capacity") {
    const GuardedProject project(R"(, "capacities": ["1MiB"])");
    json baseline = json::parse(project.read("b.json"));
    baseline["results"][0]["spelled_out"] = "direct:older=true";
    project.write("b.json", baseline.dump());
    project.write("suite.json", R"({"traces": ["./t.jsonl"], "strategies": ["direct"], "capacities": [1048576]})");
    CHECK(column_of(project.checked(0), "status") == json{"same"});
}

TEST_CASE("a check refuses what it cannot judge, and replaces nothing by mistake") {
    const GuardedProject project;
    project.expect(0, "allocsim sweep suite.json --shard 2/2 -o s.json");
    for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
             {"s.json --baseline b.json", "only shard 2/2"},
             {"r.json --baseline s.json", "only shard 2/2"},
             {"r.json", "--baseline FILE is required"},
             {"r.json --baseline absent.json", "add --update"},
             {"r.json --baseline suite.json --update", "not the results of a sweep"},
             {"r.json --baseline b.json --junit b.json", "would replace the input"},
             {"r.json --baseline b.json --update --markdown b.json", "would replace the input"},
             {"r.json --baseline b.json --benchmark r.json", "would replace the input"},
             {"r.json --baseline b.json --tolerance stals=1", "did you mean 'stalls'"}}) {
        CHECK_THAT(project.refusal("allocsim check " + arguments), has(message));
    }
    CHECK(project.read("b.json") == project.read("r.json"));
}

TEST_CASE("a file's name and a label stay text in XML, Markdown, CSV and JSON") {
    const Project project;
    const std::string name = hostile + "\xef\xbf\xbf.jsonl";
    project.write(name, allocs_of({1000}));
    project.write("fine.jsonl", allocs_of({1}));
    project.write("suite.json", R"({"traces": ["**/*.jsonl"], "strategies": ["direct"]})");
    project.expect(0, R"(allocsim sweep suite.json -o b.json --label "$1"$'\n\x01' --csv b.csv)", {hostile});
    project.write(name, allocs_of({2000}));
    project.expect(1, sweep_and_check + "--junit j.xml --markdown m.md --benchmark g.json");

    const json parsed = json::parse(project.expect(0, R"(python3 -c '
import csv, json, xml.etree.ElementTree as xml
suite = xml.parse("j.xml").getroot()[0]
print(json.dumps([suite.attrib, [[case.get("name"), case[0].tag, case[0].get("type")] for case in suite],
                  list(csv.DictReader(open("b.csv", encoding="utf-8", newline="")))[0]]))')"));
    CHECK(parsed[0] == json{{"name", "allocsim check"}, {"tests", "2"}, {"failures", "1"}, {"errors", "0"}});
    CHECK(parsed[1][0] == json{hostile + "\\uffff.jsonl, direct", "failure", "worse"});
    CHECK(parsed[1][1] == json{"fine.jsonl, direct", "system-out", nullptr});
    CHECK(parsed[2]["trace"] == "'" + name);
    CHECK(parsed[2]["label"] == "'" + hostile + "\n\x01");
    CHECK(parsed[2]["peak_footprint"] == "1000");

    CHECK_THAT(
        project.read("m.md"),
        has(R"(| **worse** | =1+1,"q" &#60;/script&#62;\]\]&#62; \*b\* \[l\](u) \`c\` a&#124;b &#38;amp; 'x')") &&
            !has("</script>") && !has("*b*"));
    const json benchmark = json::parse(project.read("g.json"))[0];
    CHECK(benchmark["name"] == name + ", direct");
    CHECK(benchmark["unit"] == "bytes");
    CHECK(benchmark["value"] == 2000);
}

TEST_CASE("a program that ran out of memory while it was recorded fails a check, though it got less far") {
    const GuardedProject project;
    project.write("t.jsonl", allocs_of({10}) + "{\"op\":\"alloc\",\"id\":5,\"size\":20,\"failed\":true}\n");
    CHECK_THAT(project.expect(1, sweep_and_check),
               has("peak_footprint fell") && has("failed_in_recording rose from 0 to 1") && !has("oom rose"));
    project.expect(0, sweep_and_check + "--update");
    CHECK(project.checked(0)[0]["status"] == "same");
}

TEST_CASE("more memory from before the recording fails a check, beyond the footprint's tolerance") {
    const GuardedProject project;
    project.write("t.jsonl", "{\"format\":\"allocsim\",\"version\":1,\"baseline_bytes\":4096}\n" + allocs_of({1000}));
    CHECK_THAT(project.expect(1, sweep_and_check), has("baseline_bytes rose from 0 B to 4.00 KiB"));
    CHECK(project.checked(0, "--tolerance 4KiB")[0]["status"] == "tolerated");
    CHECK(project.checked(1, "--tolerance 4KiB --tolerance baseline_bytes=0")[0]["status"] == "worse");
}

TEST_CASE("a row that is new, or runs again, fails a check if it runs out of memory") {
    const GuardedProject project(R"(, "capacities": [2000])");
    project.write("t.jsonl", "nonsense\n");
    project.expect(0, "allocsim sweep suite.json -o b.json");
    project.write("t.jsonl", allocs_of({3000}));
    project.write("u.jsonl", allocs_of({3000}));
    CHECK(column_of(project.checked(1), "status") == json::array({"worse", "worse"}));
    project.expect(0, sweep_and_check + "--update");
    CHECK(column_of(project.checked(0), "status") == json::array({"same", "same"}));
}

} // namespace allocsim::test
