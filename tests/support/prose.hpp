#pragma once

#include "tests/support/reports.hpp"

#include <algorithm>

namespace allocsim::test {

/// What the program prints for people, without the line breaks of its prose.
inline std::string prose_of(const Words& arguments) {
    std::string text = run_program(arguments).out;
    std::ranges::replace(text, '\n', ' ');
    return text;
}

/// What it prints with `--json`, whether or not it has a finding.
inline json any_json_of(Words arguments) {
    arguments.emplace_back("--json");
    const ProgramResult result = run_program(arguments);
    INFO(result.err);
    REQUIRE(result.status <= 1);
    return json::parse(result.out);
}

inline std::string h200_snapshot(const std::string& name) {
    return source_path("tests/data/h200/" + name + ".pickle.zst");
}

/// Of another's recording; empty, and the test is marked as skipped, where those are absent.
inline std::string public_path(const std::string& name) {
    std::string path = source_path("../shared/public/" + name);
    if (!std::filesystem::exists(path)) {
        skip("the public recordings are not beside the checkout");
        return "";
    }
    return path;
}

} // namespace allocsim::test
