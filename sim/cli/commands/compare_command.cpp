#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/plan_entry.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/outputs/page_output.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/engine/parallel.hpp"
#include "sim/render/json/json.hpp"
#include "sim/render/text/text.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

class CompareCommand final : public Command {
public:
    Usage usage() override {
        return {
            "compare", "Run several strategies on a trace, and rank them",
            arguments_.options(
                {{"-s,--strategy", "SPEC", "A strategy; repeat it for each row (default: all built-in)", &strategies_},
                 {"--alloc-conf", "CONF", "A row for caching with this PYTORCH_CUDA_ALLOC_CONF; may be repeated",
                  &alloc_confs_},
                 plan_.option(),
                 page_.option()}),
            R"(Examples:
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst --capacity 400MiB --html strategies.html
  allocsim compare snapshot.pickle
  allocsim compare snapshot.pickle --alloc-conf max_split_size_mb:256 --alloc-conf expandable_segments:True
  allocsim compare profile.json.gz -s tlsf -s tlsf:slab-size=64MiB -s best-fit --json

Ranks by violations, then failed requests, then footprint, then driver time. Exits 0 whatever it finds.
For a PyTorch snapshot, the recording and its settings started cold come first.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        std::vector<StrategyChoice> named = choose_strategies(strategies_);
        for (const std::string& conf : alloc_confs_) {
            named.push_back(alloc_conf_strategy(conf));
        }
        Experiment experiment = arguments_.prepare(arguments_.wants_json() || page_.is_wanted());
        std::vector<Candidate> candidates = choose_candidates(
            named, exact_strategy(experiment), experiment.driver && experiment.driver->identity().has_pools);
        plan_.enter(experiment, candidates);
        std::vector<Row> rows;
        for (Outcome& outcome : run_all(experiment, candidates, named.empty())) {
            if (!outcome.row) {
                experiment.warn("a strategy is left out: " + outcome.obstacle);
                continue;
            }
            warn_of_idle_settings(experiment, outcome.row->report.strategy);
            warn_of_doubts(experiment, outcome.row->report);
            rows.push_back(std::move(*outcome.row));
        }
        rank(rows);
        page_.write(arguments_.trace().name(), experiment.prepared, rows);
        files.report(arguments_.wants_json()
                         ? compare_json(experiment.prepared, rows)
                         : compare_text(arguments_.trace().name(), experiment.prepared, rows, output_paint()));
        return ExitStatus::Success;
    }

private:
    struct Outcome {
        std::optional<Row> row;
        /// Why the strategy cannot start on this device.
        std::string obstacle;
    };

    [[nodiscard]] std::vector<Outcome> run_all(const Experiment& experiment, std::span<const Candidate> candidates,
                                               bool are_defaults) {
        ProgressBar bar("comparing");
        RunProgress progress(bar.callback(), experiment.trace().events.size() * candidates.size());
        std::vector<Outcome> outcomes(candidates.size());
        const auto run_candidate = [&](std::size_t index) {
            const Candidate& candidate = candidates[index];
            ReplayOptions options = experiment.options;
            options.is_exact = candidate.role == Role::Recording;
            std::vector<RunObserver*> observers{&progress};
            PageOutput::Watch watch = page_.watch(experiment.trace(), observers, candidates.size());
            try {
                outcomes[index].row = {
                    page_.keep(std::move(watch), replay(experiment.trace(), candidate.strategy, options, observers)),
                    candidate.role, candidate.is_reference, candidate.plan};
            } catch (const InputError& error) {
                // A default that does not suit the device is not the user's mistake.
                if (!are_defaults) {
                    throw;
                }
                outcomes[index].obstacle = error.what();
            }
        };
        const auto is_unsafe = [](const Candidate& candidate) { return !candidate.strategy.info().is_thread_safe; };
        // A real heap has room for one run at a time.
        const bool is_serial = experiment.driver || std::ranges::count_if(candidates, is_unsafe) > 1;
        parallel_for(candidates.size(), is_serial ? 1 : experiment.jobs, run_candidate);
        return outcomes;
    }

    RunArguments arguments_;
    std::vector<std::string> strategies_;
    std::vector<std::string> alloc_confs_;
    PlanEntry plan_;
    PageOutput page_;
};

} // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

} // namespace allocsim
