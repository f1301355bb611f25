#include "tests/support/reports.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {
namespace {

/// A copy of what version 0.1 left, with its plugin built.
class Released {
public:
    Released() {
        const std::string spec = plugin_spec("released_0_1");
        std::filesystem::copy(source_path("tests/released/0.1"), scratch_.path(""));
        std::filesystem::copy(spec.substr(spec.find('=') + 1), path("libreleased.so"));
    }

    [[nodiscard]] std::string path(std::string_view name) const { return scratch_.path(name); }

    /// What a command prints in that folder. It must exit with 0.
    [[nodiscard]] std::string output_of(const std::string& command) const {
        const ProgramResult result = run_script(R"(cd "$1" && allocsim )" + command, {path("")});
        INFO(result.err);
        REQUIRE(result.status == 0);
        return result.out;
    }

    /// Keys may be added since, and messages reworded. All else must be as in the file.
    void check_same(const std::string& command, std::string_view file) const {
        const json stored = json::parse(read_bytes(path(file)));
        for (const json& change : json::diff(stored, json::parse(output_of(command)))) {
            const std::string place = change["path"];
            const bool is_new_key = change["op"] == "add" && !place.ends_with("/-");
            const bool is_message = place.find("/warnings/") != std::string::npos;
            // The changelog has this one: a failure under a ceiling now gets its true cause.
            const bool was_limit = place.ends_with("/cause") && stored[json::json_pointer(place)] == "limit";
            INFO(file << ": " << change);
            CHECK((is_new_key || is_message || was_limit));
        }
    }

private:
    Scratch scratch_;
};

} // namespace

TEST_CASE("traces of version 0.1 open whole in both forms") {
    const auto [name, events] = GENERATE(std::pair{"snapshot", 91}, std::pair{"queues", 137});
    const std::string stem = source_path("tests/released/0.1/") + name;
    CHECK(json_of({"info", stem + ".atb"})["trace"]["events"] == events);
    // Through the same reader, since each reader numbers the texts in its own order.
    const Scratch scratch;
    save_trace(load_trace(stem + ".atb").trace, scratch.path("t.jsonl"));
    const bool is_same = load_trace(scratch.path("t.jsonl")).trace == load_trace(stem + ".jsonl").trace;
    CHECK(is_same);
}

TEST_CASE("traces and costs and a plugin of version 0.1 give the reports that it gave") {
    const Released released;
    released.check_same("replay --costs costs.json --json snapshot.atb", "snapshot.report.json");
    released.check_same("replay --costs costs.json --json -s plugin:path=libreleased.so queues.atb",
                        "queues.report.json");
}

TEST_CASE("a suite of version 0.1 gives its results and those still serve as a baseline") {
    const Released released;
    released.check_same("sweep suite.json --label 0.1.0 --date 2026-03-01 -o today.json --json", "results.json");
    const json verdict = json::parse(released.output_of("check today.json --baseline results.json --json"));
    REQUIRE(verdict["results"].size() == 12);
    for (const json& row : verdict["results"]) {
        CHECK(row["status"] == "same");
    }
}

} // namespace allocsim::test
