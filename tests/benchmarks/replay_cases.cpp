#include "sim/studies/shared/report.hpp"
#include "tests/benchmarks/cases.hpp"
#include "tests/support/files.hpp"
#include "traces/formats/trace_files.hpp"
#include "traces/generators/workloads.hpp"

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

std::string saved(const Trace& trace, const std::string& name) {
    static const test::Scratch scratch;
    std::string path = scratch.path(name + ".atb");
    save_trace(trace, path);
    return path;
}

/// From the start of the program to its end: reading and checking the file, the run, the metrics and the report.
std::function<void()> whole_replay(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "replay");
    return [=] {
        if (const test::ProgramResult result = test::run_program(arguments); result.status != 0) {
            throw std::logic_error("the replay fails, so its time means nothing: " + result.err);
        }
    };
}

struct Pooled {
    Case process;
    double waits = 0;
};

Pooled pool_with_queues(std::size_t queues) {
    const std::string name = "rmm-pool-" + std::to_string(queues) + "-queues";
    const Trace trace = generate("pipeline:queues=" + std::to_string(queues), 1, 300'000);
    const Report report = replay(trace, StrategyChoice("rmm-pool"), {.verifies = false});
    return {{.name = "process/" + name,
             .run = whole_replay({saved(trace, name), "-s", "rmm-pool"}),
             .events = trace.events.size()},
            static_cast<double>(report.metrics.queue_waits)};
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
    const std::string file = saved(churn(), "churn");
    cases.push_back({"process/tlsf", whole_replay({file, "-s", "tlsf", "--no-verify"}), kMalloc, 0.8});
    cases.push_back({"process/tlsf-verified", whole_replay({file, "-s", "tlsf"}), kMalloc, 1.5});
    cases.push_back({"process/caching", whole_replay({file, "-s", "caching", "--no-verify"}), kMalloc, 1.5});

    // Its time may grow as its waits do.
    const Pooled few = pool_with_queues(100);
    Pooled many = pool_with_queues(1000);
    many.process.baseline = few.process.name;
    many.process.target = many.waits / few.waits;
    cases.insert(cases.end(), {few.process, many.process});
    return cases;
}

} // namespace allocsim::bench
