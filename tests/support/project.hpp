#pragma once

#include "tests/support/reports.hpp"

namespace allocsim::test {

/// Users' text that is markup in one format or another.
inline const std::string hostile = R"(=1+1,"q" </script>]]> *b* [l](u) `c` a|b &amp; 'x')";

/// Under `tlsf:defects=true` at 32 bytes, its last event is a hazard.
inline constexpr std::string_view kHazard = R"({"op":"alloc","id":1,"size":32}
{"op":"free","id":1,"after":[[0,1]]}
{"op":"alloc","id":2,"size":1,"queue":1}
)";

/// Allocs of these sizes, none freed.
inline std::string allocs_of(const std::vector<std::uint64_t>& sizes) {
    std::string lines;
    for (const std::uint64_t size : sizes) {
        lines += json{{"op", "alloc"}, {"id", lines.size()}, {"size", size}}.dump() + '\n';
    }
    return lines;
}

/// A user's folder, with a suite.
class Project {
public:
    void write(const std::string& name, std::string_view bytes) const {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        static_cast<void>(scratch_.write(name, bytes));
    }
    [[nodiscard]] std::string path(std::string_view name) const { return scratch_.path(name); }
    [[nodiscard]] std::string read(std::string_view name) const { return read_bytes(path(name)); }
    [[nodiscard]] bool holds(std::string_view name) const { return std::filesystem::exists(path(name)); }

    /// A Bash script, in the folder.
    [[nodiscard]] ProgramResult run(const std::string& script, Words arguments = {}) const {
        arguments.insert(arguments.begin(), path(""));
        return run_script("cd \"$1\" && shift || exit 99; " + script, arguments);
    }

    /// The script's output. It must exit with `status`.
    // NOLINTNEXTLINE(modernize-use-nodiscard): often only the status matters.
    std::string expect(int status, const std::string& script, const Words& arguments = {}) const {
        const ProgramResult result = run(script, arguments);
        INFO(script << '\n' << result.out << result.err);
        REQUIRE(result.status == status);
        return result.out;
    }

    /// The message of a script that must exit with 2.
    [[nodiscard]] std::string refusal(const std::string& script) const {
        const ProgramResult result = run(script);
        INFO(script << '\n' << result.out << result.err);
        CHECK(result.status == 2);
        return result.err;
    }

    /// The rows of that suite.
    [[nodiscard]] json sweep(const std::string& suite) const {
        write("suite.json", suite);
        return json::parse(expect(0, "allocsim sweep suite.json --json"))["results"];
    }

private:
    Scratch scratch_;
};

/// One key of each object in a list.
inline json column_of(const json& list, const std::string& key) {
    json column = json::array();
    for (const json& item : list) {
        column.push_back(item.value(key, json()));
    }
    return column;
}

/// JSON Lines in which each of these ids gets 64 bytes, and frees them at once.
inline std::string brief_blocks(int first_id, int end_id) {
    std::string lines;
    for (int id = first_id; id < end_id; ++id) {
        lines += R"({"op":"alloc","id":)" + std::to_string(id) +
                 R"(,"size":64})"
                 "\n";
        lines += R"({"op":"free","id":)" + std::to_string(id) + "}\n";
    }
    return lines;
}

} // namespace allocsim::test
