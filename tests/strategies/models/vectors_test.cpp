#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <nlohmann/json.hpp>

namespace allocsim::test {

TEST_CASE("every reference vector gives the original allocator's placements") {
    const auto path_of = [](const std::string& name) { return source_path("tests/data/vectors/" + name); };
    const auto manifest = nlohmann::json::parse(read_bytes(path_of("manifest.json")));
    REQUIRE_FALSE(manifest.empty());
    const Scratch scratch;
    for (const auto& vector : manifest) {
        INFO(vector["expected"]);
        std::vector<std::string> arguments = vector["args"];
        arguments.insert(arguments.begin(),
                         {"replay", path_of(vector["trace"]), "--json", "--placements", scratch.path("out.csv")});
        const ProgramResult result = run_program(arguments);
        REQUIRE(result.err.empty());
        // As one boolean, so that a failure does not print both files.
        const bool is_exact = read_bytes(scratch.path("out.csv")) == read_content(path_of(vector["expected"]));
        CHECK(is_exact);
        CHECK((nlohmann::json::parse(result.out)["violation_count"] > 0) == vector["violations"].get<bool>());
    }
}

} // namespace allocsim::test
