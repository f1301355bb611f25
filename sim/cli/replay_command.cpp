#include "sim/cli/console.hpp"
#include "sim/cli/moment_argument.hpp"
#include "sim/cli/page_output.hpp"
#include "sim/cli/strategy_arguments.hpp"
#include "sim/report/json.hpp"
#include "sim/report/placements_csv.hpp"
#include "sim/report/text.hpp"

namespace allocsim {
namespace {

class ReplayCommand final : public Command {
public:
    Usage usage() override {
        return {
            "replay", "Run one strategy on a trace, and say where the memory went",
            arguments_.options({{"-s,--strategy", "SPEC",
                                 "NAME[:key=value,...] (default: the recorded allocator, else tlsf)", &strategy_},
                                {"--alloc-conf", "CONF", "Run caching with this PYTORCH_CUDA_ALLOC_CONF", &alloc_conf_},
                                {"--at", "EVENT|MARK",
                                 "Also explain this moment; MARK@3 is its third time; may be repeated", &moments_},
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

    ExitStatus run() override {
        const std::optional<StrategyChoice> named = named_strategy(strategy_, alloc_conf_);
        const std::unique_ptr<Output> placements = open_placements();
        page_.open(arguments_.trace(), arguments_.wants_json(), placements_);
        Experiment experiment = arguments_.prepare();
        experiment.options.has_spare_core = experiment.jobs > 1;
        experiment.options.moments = find_moments(experiment.trace(), moments_);
        const Report report =
            named ? run_one(experiment, *named, placements.get()) : run_as_recorded(experiment, placements.get());
        warn_of_doubts(experiment, report);
        if (placements) {
            placements->commit();
        }
        page_.write(experiment.subject, report);
        if (arguments_.wants_json()) {
            print(replay_json(experiment.subject, report));
        } else if (!is_standard_output(placements_.value_or("")) && !page_.takes_standard_output()) {
            print(replay_text(arguments_.trace().name(), experiment.subject, report, output_paint()));
        }
        return report.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    [[nodiscard]] std::unique_ptr<Output> open_placements() const {
        if (!placements_) {
            return nullptr;
        }
        if (is_standard_output(*placements_) && arguments_.wants_json()) {
            throw InputError("--placements - and --json both need standard output; give --placements a file");
        }
        arguments_.trace().refuse_as_output(*placements_);
        return open_output(*placements_);
    }

    Report run_as_recorded(Experiment& experiment, Output* placements) {
        const StrategyChoice recorded = recorded_strategy(experiment).value_or(StrategyChoice(kFallbackStrategy));
        experiment.options.is_exact =
            can_replay_exactly(experiment.trace(), recorded) && !arguments_.has_capacity() && !experiment.driver;
        // The first variant nearly always fits, and then one run does, unless it would leave the wrong rows behind.
        if (experiment.options.is_exact && placements == nullptr) {
            if (Report report = run_one(experiment, recorded, nullptr);
                report.fidelity && !report.fidelity->first_difference) {
                return report;
            }
        }
        return run_one(experiment, default_strategy(experiment), placements);
    }

    Report run_one(Experiment& experiment, const StrategyChoice& strategy, Output* placements) {
        if (!experiment.options.is_exact) {
            warn_of_idle_settings(experiment, strategy);
        }
        ProgressBar bar("replaying");
        RunProgress progress(bar.callback(), experiment.trace().events.size());
        std::optional<PlacementsCsv> csv;
        std::vector<RunObserver*> observers{&progress};
        if (placements != nullptr) {
            observers.push_back(&csv.emplace(experiment.trace(), *placements));
        }
        PageOutput::Watch watch = page_.watch(experiment.trace(), observers);
        return page_.keep(std::move(watch), replay(experiment.trace(), strategy, experiment.options, observers));
    }

    RunArguments arguments_;
    OptionText strategy_;
    OptionText alloc_conf_;
    std::vector<std::string> moments_;
    OptionText placements_;
    PageOutput page_;
};

} // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

} // namespace allocsim
