#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/outputs/page_output.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/render/csv/placements_csv.hpp"
#include "sim/render/json/json.hpp"
#include "sim/render/text/text.hpp"
#include "sim/studies/replay/moments.hpp"

namespace allocsim {
namespace {

class ReplayCommand final : public Command {
public:
    Usage usage() override {
        return {"replay", "Run one strategy on a trace, and say where the memory went",
                arguments_.options(
                    {{"-s,--strategy", "SPEC", "The strategy (default: the recorded allocator, else tlsf)", &strategy_},
                     {"--alloc-conf", "CONF", "Run caching with this PYTORCH_CUDA_ALLOC_CONF", &alloc_conf_},
                     {"--at", "EVENT|MARK", "Also explain this moment; MARK@3 is its third time; may be repeated",
                      &moments_},
                     {"--placements", "FILE", "Write each request's result as CSV", &placements_},
                     page_.option()}),
                R"(Examples:
  allocsim replay snapshot.pickle
  allocsim replay snapshot.pickle --html memory.html
  allocsim replay snapshot.pickle --alloc-conf expandable_segments:True
  allocsim replay traces/samples/resnet_train.jsonl.zst --at "step 3"
  allocsim replay profile.json.gz -s tlsf:alignment=256,slab-size=64MiB --capacity 24GiB
  allocsim replay traces/samples/two_queues.jsonl -s lds --reuse immediate
  allocsim replay traces/samples/resnet_train.jsonl.zst -s caching --backend cuda --touch

A PyTorch snapshot is replayed exactly. With -s, --alloc-conf, --capacity or a real --backend it is a
what-if, and starts cold.
Exits 1 if a request runs out of memory or is rejected, the verifier finds a violation, or bytes are corrupted.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const std::optional<StrategyChoice> named = named_strategy(strategy_, alloc_conf_);
        Experiment experiment = arguments_.prepare(true);
        experiment.options.has_spare_core = experiment.jobs > 1;
        experiment.options.moments = find_moments(experiment.trace(), moments_);
        const Report report = named ? run_one(experiment, *named) : run_as_recorded(experiment);
        warn_of_doubts(experiment, report);
        const std::string name = arguments_.trace().name();
        page_.write(name, experiment.prepared, report);
        files.report(arguments_.wants_json() ? replay_json(experiment.prepared, report)
                                             : replay_text(name, experiment.prepared, report, output_paint()));
        return report.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    Report run_as_recorded(Experiment& experiment) {
        const StrategyChoice recorded = recorded_strategy(experiment).value_or(StrategyChoice(kFallbackStrategy));
        experiment.options.is_exact =
            can_replay_exactly(experiment.trace(), recorded) && !arguments_.has_capacity() && !experiment.driver;
        if (!experiment.options.is_exact || placements_.is_wanted()) {
            return run_one(experiment, default_strategy(experiment));
        }
        // The first variant nearly always fits, and then one run does. It would leave the wrong placements behind.
        Report report = run_one(experiment, recorded);
        if (!report.fidelity || !report.fidelity->first_difference) {
            return report;
        }
        const StrategyChoice best = fit_to_recording(experiment.trace(), recorded);
        return best.spelled_out() == recorded.spelled_out() ? report : run_one(experiment, best);
    }

    Report run_one(Experiment& experiment, const StrategyChoice& strategy) {
        if (!experiment.options.is_exact) {
            warn_of_idle_settings(experiment, strategy);
        }
        ProgressBar bar("replaying");
        RunProgress progress(bar.callback(), experiment.trace().events.size());
        std::optional<PlacementsCsv> csv;
        std::vector<RunObserver*> observers{&progress};
        if (placements_.is_wanted()) {
            observers.push_back(&csv.emplace(experiment.trace(), placements_.stream()));
        }
        PageOutput::Watch watch = page_.watch(experiment.trace(), observers);
        return page_.keep(std::move(watch), replay(experiment.trace(), strategy, experiment.options, observers));
    }

    RunArguments arguments_;
    OptionText strategy_;
    OptionText alloc_conf_;
    std::vector<std::string> moments_;
    OutputArgument placements_;
    PageOutput page_;
};

} // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

} // namespace allocsim
