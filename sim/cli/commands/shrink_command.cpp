#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/render/fuzz.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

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
                 {"--any-refusal", "", "With --against, count a rejected request as one that is out of memory",
                  &any_refusal_},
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

It keeps a violation, an out-of-memory by fragmentation, or a plugin's leak, crash or hang. Exits 2 if there is none.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (any_refusal_ && !against_) {
            throw InputError("--any-refusal needs --against, the strategy to compare with");
        }
        if (!output_.is_wanted() || output_.takes_standard_output()) {
            throw InputError("shrink needs a file to write the small trace to; add -o small.jsonl");
        }
        check_trace_name(output_);
        const ShrinkRequest request{
            arguments_.trace().source(),
            arguments_.conditions(false),
            named_strategy(strategy_, alloc_conf_),
            parse_option("--against", against_, choose_strategy),
            any_refusal_,
            drop_only_ ? Freedom::None : Freedom::Events,
            parse_option("--timeout", timeout_, parse_positive_duration).value_or(kDefaultTimeout),
            parse_option("--effort", effort_, parse_positive_count)};
        const Shrunk shrunk = study(request, console_listener());
        write_trace_to(output_, shrunk.finding.trace);
        files.report(arguments_.wants_json() ? shrink_json(shrunk)
                                             : shrink_text(shrunk, output_.path(), output_paint()));
        return ExitStatus::Success;
    }

private:
    RunArguments arguments_;
    OutputArgument output_{OutputArgument::Content::Trace};
    OptionText strategy_;
    OptionText alloc_conf_;
    OptionText against_;
    bool any_refusal_ = false;
    OptionText timeout_;
    OptionText effort_;
    bool drop_only_ = false;
};

} // namespace

std::unique_ptr<Command> make_shrink_command() { return std::make_unique<ShrinkCommand>(); }

} // namespace allocsim
