#include "sim/fuzz/campaign.hpp"
#include "tests/benchmarks/cases.hpp"

namespace allocsim::bench {
namespace {

/// All of a campaign on one core: drawing, decoding, the verified run, the second run and the leak check.
std::size_t fuzz_on_one_core(const Target& target) {
    const Campaign campaign = fuzz(target, {.runs = 4000, .jobs = 1});
    if (campaign.failure) {
        throw std::logic_error(target.strategy.as_written() + " fails, so its time means nothing");
    }
    return campaign.events;
}

} // namespace

std::vector<Case> fuzzing_cases() {
    constexpr double kMillionASecond = 1000;
    std::vector<Case> cases;
    for (const StrategyInfo& info : built_in_strategies()) {
        const Target target{StrategyChoice(info.name)};
        cases.push_back({.name = "fuzz/" + target.strategy.as_written(),
                         .run = [=] { fuzz_on_one_core(target); },
                         .target = kMillionASecond,
                         .events = fuzz_on_one_core(target)});
    }
    return cases;
}

} // namespace allocsim::bench
