#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <regex>
#include <set>
#include <sstream>

namespace allocsim::test {
namespace {

/// Readline's key that inserts every candidate.
constexpr const char* kInsertAll = "\033*";

/// Types each line into an interactive bash, in which allocsim prints its arguments between bars.
std::vector<std::string> typed(const std::vector<std::string>& lines, const std::string& setting = "") {
    const Scratch scratch;
    std::string keys = "source completion; allocsim() { local IFS='|'; echo \"$*\"; }; " + setting + '\n';
    for (const std::string& line : lines) {
        keys += "allocsim " + line + '\n';
    }
    const ProgramResult result = run_script(R"(
        cd "$1" && allocsim completion bash >completion && mkdir 'my runs' || exit
        touch 'my runs/first trace.jsonl' libmine.so mystery
        HOME=$PWD HISTFILE= INPUTRC=/dev/null TERM=dumb setsid -w bash --norc -i <"$2")",
                                            {scratch.path(""), scratch.write("keys", keys)});
    std::vector<std::string> printed;
    std::istringstream out(result.out);
    for (std::string line; std::getline(out, line);) {
        printed.push_back(line);
    }
    INFO(result.err);
    REQUIRE(printed.size() == lines.size());
    return printed;
}

bool lacks_program(const std::string& name) {
    const bool is_missing = run_script("command -v " + name).status != 0;
    if (is_missing) {
        skip(name + " is not installed");
    }
    return is_missing;
}

std::set<std::string> matches_in(const std::string& text, const std::string& pattern) {
    const std::regex expression(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

} // namespace

TEST_CASE("bash completes commands and options and their values") {
    if (lacks_program("setsid")) {
        return;
    }
    const std::vector<std::pair<std::string, std::string>> cases{
        {"repl\tx", "replay|x"},
        {"--v\t", "--version"},
        {"replay --plac\tx", "replay|--placements|x"},
        {"replay --backend cu\t", "replay|--backend|cuda"},
        {"replay --backend=cu\t", "replay|--backend=cuda"},
        {"fit --backend \t", "fit|--backend|model"},
        {"replay --reuse i\t--address-order r\t", "replay|--reuse|immediate|--address-order|rising"},
        {"replay --capacity lib\t", "replay|--capacity|lib"},
        {"replay -s tl\t:tain\tp\t,slab-s\t1M", "replay|-s|tlsf:taint=permanent,slab-size=1M"},
        {"replay --strategy=caching:expandable_segments=T\t", "replay|--strategy=caching:expandable_segments=True"},
        {"replay -s 'lds:def\tt\t", "replay|-s|lds:defects=true"},
        {"fuzz --against best\t", "fuzz|--against|best-fit"},
        {"gen --seed 3 pipe\t:q\t4", "gen|--seed|3|pipeline:queues=4"},
        {"replay my\\ \tf\t--js\t", "replay|my runs/first trace.jsonl|--json"},
        {"replay --json \"my runs/f\t", "replay|--json|my runs/first trace.jsonl"},
        {"replay 'my runs/first trace.jsonl' -s bu\t", "replay|my runs/first trace.jsonl|-s|bump"},
        {"merge a b c lib\t", "merge|a|b|c|libmine.so"},
        {"dashboard my\t", "dashboard|my runs/"},
        {"record -o lib\t-- setsi\tmys\t", "record|-o|libmine.so|--|setsid|mystery"},
        {"strategies < lib\t", "strategies"},
        {"completion \t", "completion|bash"},
        {"nonsense \tx", "nonsense|x"},
    };
    std::vector<std::string> lines;
    std::vector<std::string> expected;
    for (const auto& [line, result] : cases) {
        lines.push_back(line);
        expected.push_back(result);
    }
    const std::string setting = GENERATE("", "COMP_WORDBREAKS=${COMP_WORDBREAKS//[:=]}", "set -u; IFS=x");
    INFO(setting);
    CHECK(typed(lines, setting) == expected);
}

TEST_CASE("bash completes the file of a plugin") {
    if (!lacks_program("setsid")) {
        CHECK(typed({"replay -s plu\t./lib\t"})[0] == "replay|-s|plugin:path=./libmine.so");
    }
}

TEST_CASE("bash offers what the help and the listings name") {
    if (lacks_program("setsid")) {
        return;
    }
    const std::string word = "([^|]+)";
    const std::string help = run_program({"--help"}).out;
    const std::set<std::string> commands = matches_in(help.substr(0, help.find("Examples")), "\n  ([a-z][a-z-]*) ");
    std::vector<std::string> lines{kInsertAll, std::string("fuzz -s ") + kInsertAll};
    for (const std::string& command : commands) {
        lines.push_back(command + " --" + kInsertAll);
    }
    const std::vector<std::string> offers = typed(lines);
    CHECK(matches_in(offers[0], word) == commands);

    std::set<std::string> strategies = matches_in(run_program({"strategies"}).out, "(?:^|\n)([a-z0-9-]+)[: ]");
    strategies.insert({"fuzz", "-s", "plugin:path="});
    CHECK(matches_in(offers[1], word) == strategies);

    auto offer = offers.begin() + 2;
    for (const std::string& command : commands) {
        std::set<std::string> options = matches_in(run_program({command, "--help"}).out, "\n  (?:-., )?(--[a-z-]+)");
        options.insert(command);
        CHECK(matches_in(*offer++, word) == options);
    }
}

TEST_CASE("the completion script passes shellcheck") {
    if (!lacks_program("shellcheck")) {
        const ProgramResult result = run_script("allocsim completion bash | shellcheck -");
        CHECK(result.out.empty());
        CHECK(result.status == 0);
    }
}

TEST_CASE("the version is one line and other shells are refused") {
    CHECK(std::regex_match(run_program({"--version"}).out, std::regex(R"(allocsim \d+\.\d+\.\d+\n)")));
    const ProgramResult result = run_program({"completion", "fish"});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, has("bash"));
}

} // namespace allocsim::test
