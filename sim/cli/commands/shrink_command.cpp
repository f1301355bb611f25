#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/studies/fuzz/finding.hpp"
#include "sim/studies/shrink/reduction.hpp"
#include "strategies/plugin/loader.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

/// In millions of events.
constexpr std::uint64_t kLeastEffort = 100;

class ShrinkCommand final : public Command {
public:
    Usage usage() override {
        return {
            "shrink", "Reduce a trace to a minimal one that fails in the same way",
            arguments_.options(
                {{"-o,--output", "FILE", "The small trace (required). Ends in .jsonl or .atb", &output_},
                 {"-s,--strategy", "SPEC", "The strategy (default: the recorded allocator, else tlsf)", &strategy_},
                 {"--alloc-conf", "CONF", "Run caching with this PYTORCH_CUDA_ALLOC_CONF", &alloc_conf_},
                 {"--against", "SPEC", "Keep a difference from this strategy's placements, instead", &against_},
                 {"--drop-only", "", "Only drop events; do not merge blocks or change them", &drop_only_},
                 {"--timeout", "DURATION", "A plugin that takes longer on a short trace hangs (default: 1s)",
                  &timeout_},
                 {"--effort", "N",
                  "Most millions of events to replay in all (default: 100, or 1000 times the trace if that is more)",
                  &effort_}},
                Heaps::ModelOnly),
            R"(Examples:
  allocsim shrink traces/samples/gpt_train_varlen.jsonl.zst -s tlsf --capacity 340MiB -o small.jsonl
  allocsim shrink long.atb -s plugin:path=./libmine.so -o crash.jsonl

It keeps a violation, an out-of-memory by fragmentation, or a plugin's crash or hang. Exits 2 if there is none.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!output_.is_wanted() || output_.takes_standard_output()) {
            throw InputError("shrink needs a file to write the small trace to; add -o small.jsonl");
        }
        if (arguments_.backend().kind != BackendKind::Model) {
            throw InputError("--backend: shrink runs only on the model; replay its result on the real heap");
        }
        check_trace_name(output_);
        const std::optional<StrategyChoice> named = named_strategy(strategy_, alloc_conf_);
        const std::optional<StrategyChoice> against = parse_option("--against", against_, choose_strategy);
        const Nanos timeout = parse_option("--timeout", timeout_, parse_positive_duration).value_or(kDefaultTimeout);
        const std::optional<std::uint64_t> effort = parse_option("--effort", effort_, parse_positive_count);

        Experiment experiment = arguments_.prepare_without_lag();
        const Target target{named ? *named : default_strategy(experiment), against};
        const ReplayOptions& options = experiment.options;
        const std::uint64_t millions =
            effort.value_or(std::max<std::uint64_t>(kLeastEffort, experiment.trace().events.size() / 1000));
        const std::optional<Reduction> reduction =
            reduce(target, {draft_of(experiment.trace()), {}, options.device, options.engine, experiment.retire_lag},
                   {drop_only_ ? Freedom::None : Freedom::Events, timeout, options.verifies,
                    saturate(Uint128{millions} * 1'000'000)},
                   ProgressBar("shrinking").callback());
        if (!reduction) {
            throw InputError(fmt::format("{}: there is nothing to shrink: {}", arguments_.trace().name(),
                                         why_not(experiment, target)));
        }
        if (!reduction->is_minimal) {
            print_warning(
                fmt::format("the result fails in the same way, but may not be minimal: shrinking stopped after "
                            "replaying {} million events; {}raise --effort",
                            format_count(millions), drop_only_ ? "leave out --drop-only, or " : ""));
        }
        const Finding finding(target, reduction->smallest, &experiment.trace());
        write_trace_to(output_, finding.trace);
        const std::size_t events = experiment.prepared.summary.events + experiment.trace().start_blocks;
        files.report(arguments_.wants_json() ? shrink_json(finding, events)
                                             : shrink_text(finding, events, output_.path(), output_paint()));
        return ExitStatus::Success;
    }

private:
    static std::string why_not(Experiment& experiment, const Target& target) {
        const std::string name = printable(target.strategy.as_written());
        if (target.against) {
            return fmt::format("{} and {} place it alike", name, printable(target.against->as_written()));
        }
        if (target.has_plugin()) {
            return name + " shows no violation, fragmentation, crash or hang on it; check the options";
        }
        experiment.apply_retire_lag();
        const Report report = replay(experiment.trace(), target.strategy, experiment.options);
        if (const std::optional<FirstOom>& oom = report.metrics.first_oom) {
            return fmt::format(
                "the first out-of-memory under {} has the cause {}, not fragmentation; try a larger --capacity", name,
                kOomCauseNames.at(raw(oom->cause)));
        }
        return fmt::format("{} serves it{} without a violation or running out of memory; give the -s and --capacity "
                           "under which it fails",
                           name, experiment.trace().header.start ? ", started cold," : "");
    }

    RunArguments arguments_;
    OutputArgument output_;
    OptionText strategy_;
    OptionText alloc_conf_;
    OptionText against_;
    OptionText timeout_;
    OptionText effort_;
    bool drop_only_ = false;
};

} // namespace

std::unique_ptr<Command> make_shrink_command() { return std::make_unique<ShrinkCommand>(); }

} // namespace allocsim
