#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/render/text/search_report.hpp"

#include <deque>

namespace allocsim {
namespace {

class TuneCommand final : public Command {
public:
    Usage usage() override {
        return {"tune", "Find a strategy's best settings for one trace or several",
                arguments_.options(
                    {{"MORE", "", "Further traces that the same setting must suit", &more_paths_},
                     {"-s,--strategy", "SPEC",
                      "The strategy; the keys that it sets stay fixed (default: the recorded allocator, caching for "
                      "PyTorch's files, else tlsf)",
                      &strategy_},
                     {"--alloc-conf", "CONF", "Tune caching, with these keys fixed", &alloc_conf_},
                     {"--all-keys", "", "For caching, also try what only recent releases of PyTorch take", &all_keys_}},
                    Heaps::ModelOnly),
                R"(Examples:
  allocsim tune snapshot.pickle
  allocsim tune traces/samples/decode_kv_cache.jsonl.zst -s caching:expandable_segments=False
  allocsim tune train.pickle eval.pickle --capacity 24GiB
  allocsim tune traces/samples/resnet_train.jsonl.zst -s rmm-pool

The aim is the least footprint; with --capacity, it is no failure in the least driver time.
For caching the last line is the one to paste. Exits 0 whatever it finds.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (arguments_.backend().kind != BackendKind::Model) {
            throw InputError("--backend: tune runs only on the model; replay its best setting on the real heap");
        }
        std::optional<StrategyChoice> named = named_strategy(strategy_, alloc_conf_);
        std::vector<std::string> paths{arguments_.trace().path()};
        paths.insert(paths.end(), more_paths_.begin(), more_paths_.end());

        // The cases point into it.
        std::deque<Experiment> experiments;
        std::vector<TuningCase> cases;
        for (const std::string& path : paths) {
            const RunArguments arguments = arguments_.for_path(path);
            Experiment& experiment = experiments.emplace_back(arguments.prepare(arguments.wants_json()));
            const std::optional<StrategyChoice> recorded =
                recorded_strategy(experiment) ? std::optional{default_strategy(experiment)} : std::nullopt;
            if (!named) {
                named = unnamed_strategy(experiment, recorded);
            }
            cases.push_back(
                tuning_case(arguments.trace().name(), experiment.prepared, experiment.options, *named, recorded));
            warn_of_idle_settings(experiment, *named);
        }
        const Tuning tuning = tune(cases,
                                   {.has_capacity = arguments_.has_capacity(),
                                    .keys = all_keys_ ? Keys::All : Keys::LongStanding,
                                    .jobs = experiments.front().jobs},
                                   ProgressBar("tuning").callback());
        for (std::size_t index = 0; index < cases.size(); ++index) {
            warn_of_doubts(experiments[index], tuning.cases[index].best);
        }
        files.report(arguments_.wants_json() ? tune_json(cases, tuning) : tune_text(cases, tuning, output_paint()));
        return ExitStatus::Success;
    }

private:
    static StrategyChoice unnamed_strategy(Experiment& experiment, const std::optional<StrategyChoice>& recorded) {
        if (recorded) {
            return StrategyChoice(recorded->info().name);
        }
        if (experiment.prepared.loaded.format == "kineto") {
            return StrategyChoice("caching");
        }
        experiment.warn("the trace names no allocator, so tlsf is tuned; for PyTorch's, add -s caching");
        return StrategyChoice(kFallbackStrategy);
    }

    RunArguments arguments_;
    std::vector<std::string> more_paths_;
    OptionText strategy_;
    OptionText alloc_conf_;
    bool all_keys_ = false;
};

} // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

} // namespace allocsim
