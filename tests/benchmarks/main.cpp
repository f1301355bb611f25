#include "sim/render/text/table.hpp"
#include "tests/benchmarks/cases.hpp"
#include "traces/generators/workloads.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <map>

namespace allocsim::bench {
namespace {

/// Of all threads and of the children that have ended, so that a second core hides no cost.
double cpu_seconds() {
    double seconds = 0;
    for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
        rusage usage{};
        getrusage(who, &usage);
        for (const timeval time : {usage.ru_utime, usage.ru_stime}) {
            seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
        }
    }
    return seconds;
}

/// Keeps each case's fastest repetition, since noise only ever adds time, and prints them as ratios.
class RatioReporter final : public benchmark::BenchmarkReporter {
public:
    explicit RatioReporter(const std::vector<Case>& cases) : cases_(cases) {}

    bool ReportContext(const Context& context) override {
        PrintBasicContext(&GetErrorStream(), context);
        return true;
    }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            if (run.run_type == Run::RT_Iteration) {
                const double nanos = run.GetAdjustedRealTime();
                double& fastest = fastest_.try_emplace(run.run_name.function_name, nanos).first->second;
                fastest = std::min(fastest, nanos);
            }
        }
    }

    void Finalize() override {
        Table table("<>><<");
        table.add({"case", "CPU ns/event", "ratio", "to", "target"});
        for (const Case& measured : cases_) {
            if (fastest_.contains(measured.name)) {
                table.add(row_of(measured));
            }
        }
        GetOutputStream() << table.render({});
    }

private:
    [[nodiscard]] std::vector<std::string> row_of(const Case& measured) const {
        const auto events = static_cast<double>(measured.events.value_or(churn().events.size()));
        const double nanos = fastest_.at(measured.name) / events;
        std::vector<std::string> row{measured.name, fmt::format("{:.1f}", nanos)};
        if (const auto baseline = fastest_.find(measured.baseline); baseline != fastest_.end()) {
            const double ratio = nanos * events / baseline->second;
            row.insert(row.end(), {fmt::format("{:.3f}", ratio), measured.baseline});
            if (measured.target) {
                row.push_back(
                    fmt::format("{:.3g}: {}", *measured.target, ratio <= *measured.target ? "met" : "MISSED"));
            }
        } else if (measured.baseline.empty() && measured.target) {
            row.insert(
                row.end(),
                {"", "", fmt::format("{} ns: {}", *measured.target, nanos <= *measured.target ? "met" : "MISSED")});
        }
        return row;
    }

    const std::vector<Case>& cases_;
    std::map<std::string, double> fastest_;
};

int run(std::vector<std::string> arguments) {
    // First, so that the user's flags override them.
    arguments.insert(arguments.begin() + 1,
                     {"--benchmark_repetitions=10", "--benchmark_enable_random_interleaving=true"});
    std::vector<char*> pointers;
    pointers.reserve(arguments.size());
    for (std::string& argument : arguments) {
        pointers.push_back(argument.data());
    }
    int count = static_cast<int>(pointers.size());
    benchmark::Initialize(&count, pointers.data());
    if (benchmark::ReportUnrecognizedArguments(count, pointers.data())) {
        return 2;
    }

    std::vector<Case> cases = replay_cases();
    std::ranges::move(reading_cases(), std::back_inserter(cases));
    std::ranges::move(fuzzing_cases(), std::back_inserter(cases));
    for (const Case& measured : cases) {
        benchmark::RegisterBenchmark(measured.name.c_str(),
                                     [&measured](benchmark::State& state) {
                                         while (state.KeepRunning()) {
                                             const double start = cpu_seconds();
                                             measured.run();
                                             state.SetIterationTime(cpu_seconds() - start);
                                         }
                                     })
            ->Iterations(1)
            ->UseManualTime();
    }
    RatioReporter reporter(cases);
    benchmark::RunSpecifiedBenchmarks(&reporter);
    benchmark::Shutdown();
    return 0;
}

} // namespace

const Trace& churn() {
    static const Trace trace = generate("churn:live=10000,min-size=256,max-size=16MiB", 1, 2'000'000);
    return trace;
}

} // namespace allocsim::bench

int main(int argc, char** argv) { return allocsim::bench::run({argv, argv + argc}); }
