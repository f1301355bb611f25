#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/render/fit.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {
namespace {

class FitCommand final : public Command {
public:
    Usage usage() override {
        std::vector<Option> options = arguments_.options(
            {arguments_.more_traces(),
             {"-s,--strategy", "SPEC",
              "A strategy; may be repeated (default: the allocator that the trace was made under, else tlsf)",
              &strategies_},
             {"--alloc-conf", "CONF", "Also caching with this PYTORCH_CUDA_ALLOC_CONF; may be repeated", &alloc_confs_},
             {"--step", "SIZE", "Try the multiples of this (default: 1MiB, or less for a small trace)", &step_},
             {"--gpu", "SIZE", "Say yes or no for a GPU of this size, such as 24GiB", &gpu_},
             {"--allowance", "SIZE", "With --gpu: what its context and libraries take (default: 1GiB)", &allowance_}},
            Heaps::ModelOnly);
        std::ranges::find(options, "--capacity", &Option::names)->help =
            "The largest capacity to try (default: 16TiB or more)";
        return {"fit", "Find the smallest capacity that serves a trace", std::move(options),
                R"(Examples:
  allocsim fit snapshot.pickle
  allocsim fit snapshot.pickle --gpu 24GiB
  allocsim fit snapshots/
  allocsim fit traces/samples/gpt_train_varlen.jsonl.zst -s caching -s caching:expandable_segments=True -s tlsf
  allocsim fit profile.json.gz -s caching --step 256MiB --capacity 24GiB

The answer is valid as --capacity: it was replayed, and the step below it fails.
Exits 1 if a strategy has no fit, does not fit the --gpu, or has a violation at its answer.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const FitRequest request{arguments_.trace().sources(), arguments_.conditions(arguments_.wants_json()),
                                 named_strategies(strategies_, alloc_confs_),
                                 parse_option("--step", step_, parse_device_size), gpu()};
        const Fits result = study(request, console_listener());
        files.report(arguments_.wants_json() ? fit_json(result) : fit_text(result, output_paint()));
        if (!result.experiments.unreadable.empty()) {
            return ExitStatus::BadInput;
        }
        return result.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    [[nodiscard]] std::optional<Gpu> gpu() const {
        const std::optional<Bytes> size = parse_option("--gpu", gpu_, parse_device_size);
        const std::optional<Bytes> allowance = parse_option("--allowance", allowance_, parse_size);
        if (allowance && !size) {
            throw InputError("--allowance comes off a GPU's size; give that with --gpu");
        }
        return size ? std::optional{Gpu{*size, allowance.value_or(kDefaultAllowance)}} : std::nullopt;
    }

    RunArguments arguments_;
    std::vector<std::string> strategies_;
    std::vector<std::string> alloc_confs_;
    OptionText step_;
    OptionText gpu_;
    OptionText allowance_;
};

} // namespace

std::unique_ptr<Command> make_fit_command() { return std::make_unique<FitCommand>(); }

} // namespace allocsim
