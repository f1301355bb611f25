#include "sim/cli/console.hpp"
#include "sim/cli/run_arguments.hpp"
#include "sim/report/json.hpp"
#include "sim/report/placements_csv.hpp"
#include "sim/report/text.hpp"

namespace allocsim {
namespace {

constexpr std::string_view kFallbackStrategy = "tlsf";

StrategyChoice recorded_strategy(Experiment& experiment) {
    if (const std::string& recorded = experiment.trace().header.allocator; !recorded.empty()) {
        try {
            return StrategyChoice(recorded);
        } catch (const InputError& error) {
            experiment.warn("replaying under tlsf, since the recorded allocator is not modelled: " +
                            std::string(error.what()));
        }
    }
    return StrategyChoice(kFallbackStrategy);
}

class ReplayCommand final : public Command {
public:
    Usage usage() override {
        return {"replay", "Run one strategy on a trace, and say where the memory went",
                arguments_.options({{"-s,--strategy", "SPEC",
                                     "NAME[:key=value,...] (default: the recorded allocator, else tlsf)", &strategy_},
                                    {"--placements", "FILE", "Write each request's result as CSV", &placements_}}),
                R"(Examples:
  allocsim replay traces/samples/resnet_train.jsonl.zst
  allocsim replay profile.json.gz -s tlsf:alignment=256,slab-size=64MiB --capacity 24GiB
  allocsim replay traces/samples/two_queues.jsonl -s lds --reuse immediate

Exits 1 if a request runs out of memory or is rejected, or the verifier finds a violation.)"};
    }

    ExitStatus run() override {
        const std::optional<StrategyChoice> named(strategy_);
        const std::unique_ptr<Output> placements = open_placements();
        Experiment experiment = arguments_.prepare();
        const Report report = run_one(experiment, named ? *named : recorded_strategy(experiment), placements.get());
        if (placements) {
            placements->commit();
        }
        if (arguments_.wants_json()) {
            print(replay_json(experiment.subject, report));
        } else if (!is_standard_output(placements_.value_or(""))) {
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

    static Report run_one(const Experiment& experiment, const StrategyChoice& strategy, Output* placements) {
        ProgressBar bar("replaying");
        RunProgress progress(bar.callback(), experiment.trace().events.size());
        std::optional<PlacementsCsv> csv;
        std::vector<RunObserver*> observers{&progress};
        if (placements != nullptr) {
            observers.push_back(&csv.emplace(experiment.trace(), *placements));
        }
        return replay(experiment.trace(), strategy, experiment.options, observers);
    }

    RunArguments arguments_;
    OptionText strategy_;
    OptionText placements_;
};

} // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

} // namespace allocsim
