#include "sim/cli/console.hpp"
#include "sim/cli/run_arguments.hpp"
#include "sim/engine/parallel.hpp"
#include "sim/report/json.hpp"
#include "sim/report/text.hpp"

namespace allocsim {
namespace {

class CompareCommand final : public Command {
public:
    Usage usage() override {
        return {"compare", "Run several strategies on a trace, and rank them",
                arguments_.options({{"-s,--strategy", "SPEC",
                                     "NAME[:key=value,...]; repeat it for each row (default: all)", &strategies_}}),
                R"(Examples:
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst --capacity 400MiB
  allocsim compare profile.json.gz -s tlsf -s tlsf:slab-size=64MiB -s best-fit --json

Ranks by violations, then failed requests, then footprint, then driver time. Exits 0 whatever it finds.)"};
    }

    ExitStatus run() override {
        const std::vector<StrategyChoice> choices = chosen_strategies();
        Experiment experiment = arguments_.prepare();
        std::vector<Report> reports;
        for (Outcome& outcome : run_all(experiment, choices)) {
            if (outcome.report) {
                reports.push_back(std::move(*outcome.report));
            } else {
                experiment.warn("a strategy is left out: " + outcome.obstacle);
            }
        }
        rank(reports);
        print(arguments_.wants_json()
                  ? compare_json(experiment.subject, reports)
                  : compare_text(arguments_.trace().name(), experiment.subject, reports, output_paint()));
        return ExitStatus::Success;
    }

private:
    struct Outcome {
        std::optional<Report> report;
        /// Why the strategy cannot start on this device.
        std::string obstacle;
    };

    [[nodiscard]] std::vector<StrategyChoice> chosen_strategies() const {
        std::vector<StrategyChoice> choices(strategies_.begin(), strategies_.end());
        if (choices.empty()) {
            for (const StrategyInfo& info : built_in_strategies()) {
                choices.emplace_back(info.name);
            }
        }
        return choices;
    }

    [[nodiscard]] std::vector<Outcome> run_all(const Experiment& experiment,
                                               std::span<const StrategyChoice> choices) const {
        ProgressBar bar("comparing");
        RunProgress progress(bar.callback(), experiment.trace().events.size() * choices.size());
        std::vector<Outcome> outcomes(choices.size());
        parallel_for(choices.size(), experiment.jobs, [&](std::size_t index) {
            try {
                outcomes[index].report = replay(experiment.trace(), choices[index], experiment.options, {&progress});
            } catch (const InputError& error) {
                // A default that does not suit the device is not the user's mistake.
                if (!strategies_.empty()) {
                    throw;
                }
                outcomes[index].obstacle = error.what();
            }
        });
        return outcomes;
    }

    RunArguments arguments_;
    std::vector<std::string> strategies_;
};

} // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

} // namespace allocsim
