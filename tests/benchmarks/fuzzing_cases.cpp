#include "strategies/models/registry.hpp"
#include "tests/benchmarks/cases.hpp"
#include "tests/support/files.hpp"

#include <nlohmann/json.hpp>

namespace allocsim::bench {
namespace {

/// In the program's own process, since forking workers from this large one would be most of a short campaign's cost.
std::size_t fuzz_on_one_core(const std::string& strategy) {
    const test::ProgramResult result =
        test::run_program({"fuzz", "-s", strategy, "--runs", "8000", "--jobs", "1", "--json"});
    if (result.status != 0) {
        throw std::logic_error(strategy + " fails, so its time means nothing");
    }
    return nlohmann::json::parse(result.out)["events"];
}

} // namespace

std::vector<Case> fuzzing_cases() {
    constexpr double kMillionASecond = 1000;
    std::vector<Case> cases;
    for (const StrategyInfo& info : built_in_strategies()) {
        const std::string name(info.name);
        cases.push_back({.name = "fuzz/" + name,
                         .run = [=] { fuzz_on_one_core(name); },
                         .target = kMillionASecond,
                         .events = fuzz_on_one_core(name)});
    }
    return cases;
}

} // namespace allocsim::bench
