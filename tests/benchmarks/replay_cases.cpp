#include "sim/studies/shared/report.hpp"
#include "tests/benchmarks/cases.hpp"
#include "tests/support/files.hpp"
#include "traces/formats/trace_files.hpp"

#include <benchmark/benchmark.h>

#include <cstdlib>

namespace allocsim::bench {
namespace {

constexpr const char* kMalloc = "malloc";

/// The same sequence on the C library's allocator, with sizes divided by 256 so that it fits in host memory.
void run_malloc() {
    const Trace& trace = churn();
    std::vector<void*> blocks(trace.slot_count);
    for (const Event& event : trace.events) {
        void*& block = blocks[raw(event.slot())];
        if (event.op == Op::Alloc) {
            block = std::malloc(raw(event.size()) / 256);
            benchmark::DoNotOptimize(block);
        } else {
            std::free(std::exchange(block, nullptr));
        }
    }
    for (void* block : blocks) {
        std::free(block);
    }
}

/// Takes the log and does nothing with it.
class Discard final : public RunObserver {
public:
    Flow take(const RunChunk& chunk) override {
        benchmark::DoNotOptimize(chunk.placements.data());
        return Flow::Continue;
    }
};

void run_engine_alone(const StrategyChoice& strategy) {
    ModelDevice device({});
    Discard discard;
    run_engine(churn(), strategy, device, {}, std::array<RunObserver*, 1>{&discard});
}

void run_analysed(const StrategyChoice& strategy, bool verifies) {
    if (replay(churn(), strategy, {.verifies = verifies}).has_finding()) {
        throw std::logic_error(strategy.as_written() + " fails on the workload, so its time means nothing");
    }
}

/// From the start of the program to its end: reading and checking the file, the run, the metrics and the report.
Case whole_process(const std::string& name, const std::vector<std::string>& options, std::optional<double> target) {
    static const test::Scratch scratch;
    std::vector<std::string> arguments{"replay", scratch.path("churn.atb"), "-s", "tlsf"};
    save_trace(churn(), arguments[1]);
    arguments.insert(arguments.end(), options.begin(), options.end());
    const auto run = [=] {
        if (const test::ProgramResult result = test::run_program(arguments); result.status != 0) {
            throw std::logic_error("the replay fails, so its time means nothing: " + result.err);
        }
    };
    return {"process/" + name, run, kMalloc, target};
}

} // namespace

std::vector<Case> replay_cases() {
    std::vector<Case> cases{{kMalloc, run_malloc}};
    for (const StrategyInfo& info : built_in_strategies()) {
        const StrategyChoice strategy(info.name);
        const std::string& name = strategy.as_written();
        const bool is_tlsf = name == "tlsf";
        cases.push_back({"engine/" + name, [=] { run_engine_alone(strategy); }, kMalloc, is_tlsf ? 0.6 : 3.0});
        cases.push_back({"measured/" + name, [=] { run_analysed(strategy, false); }, kMalloc});
        cases.push_back({"verified/" + name, [=] { run_analysed(strategy, true); }, kMalloc,
                         is_tlsf ? std::optional{2.5} : std::nullopt});
    }
    cases.push_back(whole_process("tlsf", {"--no-verify"}, 1.0));
    cases.push_back(whole_process("tlsf-one-core", {"--no-verify", "--jobs", "1"}, 1.0));
    cases.push_back(whole_process("tlsf-verified", {}, std::nullopt));
    return cases;
}

} // namespace allocsim::bench
