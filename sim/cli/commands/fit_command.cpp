#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/render/text/search_report.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

class FitCommand final : public Command {
public:
    Usage usage() override {
        std::vector<Option> options = arguments_.options(
            {{"-s,--strategy", "SPEC", "A strategy; may be repeated (default: the recorded allocator, else tlsf)",
              &strategies_},
             {"--alloc-conf", "CONF", "Also caching with this PYTORCH_CUDA_ALLOC_CONF; may be repeated", &alloc_confs_},
             {"--step", "SIZE", "Try the multiples of this (default: 1MiB, or less for a small trace)", &step_}},
            Heaps::ModelOnly);
        std::ranges::find(options, "--capacity", &Option::names)->help =
            "The largest capacity to try (default: 16TiB or more)";
        return {"fit", "Find the smallest capacity that serves a trace", std::move(options),
                R"(Examples:
  allocsim fit snapshot.pickle
  allocsim fit traces/samples/gpt_train_varlen.jsonl.zst -s caching -s caching:expandable_segments=True -s tlsf
  allocsim fit profile.json.gz -s caching --step 256MiB --capacity 24GiB

The answer is valid as --capacity: it was replayed, and the step below it fails.
Exits 1 if a strategy has no fit, or the verifier finds a violation at its answer.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (arguments_.backend().kind != BackendKind::Model) {
            throw InputError("--backend: fit runs only on the model; replay its answer on the real heap");
        }
        std::vector<StrategyChoice> strategies = choose_strategies(strategies_);
        for (const std::string& conf : alloc_confs_) {
            strategies.push_back(alloc_conf_strategy(conf));
        }
        const std::optional<Bytes> step = parse_option("--step", step_, parse_device_size);
        Experiment experiment = arguments_.prepare(arguments_.wants_json());
        const PreparedTrace& prepared = experiment.prepared;
        if (strategies.empty()) {
            strategies.push_back(default_strategy(experiment));
        }
        const FitOptions search{.step = step.value_or(default_step(prepared)),
                                .ceiling = arguments_.has_capacity()
                                               ? experiment.options.device.capacity + experiment.trace().header.baseline
                                               : std::max(default_ceiling(prepared), step.value_or(0_B)),
                                .jobs = experiment.jobs};
        std::vector<Fit> fits;
        for (const StrategyChoice& strategy : strategies) {
            fits.push_back(find_fit(prepared, strategy, experiment.options, search, ProgressBar("fitting").callback()));
            // Every run of a search knows its capacity.
            for (std::string& warning : strategy.warnings(fits.back().capacity.value_or(search.step))) {
                experiment.warn(std::move(warning));
            }
        }
        if (const std::string caveat = prepared.what_if_caveat(); !caveat.empty()) {
            experiment.warn("a what-if may be too low: " + caveat);
        }
        files.report(arguments_.wants_json()
                         ? fit_json(prepared, search, fits)
                         : fit_text(arguments_.trace().name(), prepared, search, fits, output_paint()));
        return std::ranges::any_of(fits, &Fit::has_finding) ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    RunArguments arguments_;
    std::vector<std::string> strategies_;
    std::vector<std::string> alloc_confs_;
    OptionText step_;
};

} // namespace

std::unique_ptr<Command> make_fit_command() { return std::make_unique<FitCommand>(); }

} // namespace allocsim
