#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <nlohmann/json.hpp>

namespace allocsim::test {

using nlohmann::json;
using Words = std::vector<std::string>;

/// What the program prints with `--json`. It must exit with `status`.
inline json json_of(Words arguments, int status = 0) {
    arguments.emplace_back("--json");
    const ProgramResult result = run_program(arguments);
    INFO(result.err);
    REQUIRE(result.status == status);
    return json::parse(result.out);
}

/// The names of a comparison's strategies, in its order.
inline Words ranking(const json& comparison) {
    Words names;
    for (const json& report : comparison["results"]) {
        const std::string spec = report["strategy"];
        names.push_back(spec.substr(0, spec.find(':')));
    }
    return names;
}

} // namespace allocsim::test
