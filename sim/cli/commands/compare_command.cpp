#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/render/compare.hpp"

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
                 {"--plan", "", "Add a row for offsets chosen with all lifetimes known", &plan_},
                 {"--latency", "", "Time each strategy's own calls on this host, and find its host memory", &latency_},
                 html_option(page_)}),
            R"(Examples:
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst
  allocsim compare traces/samples/gpt_train_varlen.jsonl.zst --capacity 400MiB --html strategies.html
  allocsim compare snapshot.pickle
  allocsim compare snapshot.pickle --alloc-conf max_split_size_mb:256 --alloc-conf expandable_segments:True
  allocsim compare profile.json.gz -s tlsf -s tlsf:slab-size=64MiB -s best-fit --json
  allocsim compare traces/samples/resnet_train.jsonl.zst -s tlsf -s best-fit --latency

Ranks by violations and leaks, then failed requests, then footprint, then driver time. Exits 0 whatever it finds.
A strategy that cannot start gets a row that says why; if none can, it exits 2.
For a PyTorch snapshot, the recording and its settings started cold come first.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const CompareRequest request{arguments_.trace().source(),
                                     arguments_.conditions(arguments_.wants_json() || page_.is_wanted()),
                                     named_strategies(strategies_, alloc_confs_),
                                     plan_,
                                     page_.is_wanted(),
                                     latency_};
        const Comparison comparison = study(request, console_listener());
        const std::string name = request.source.name();
        if (page_.is_wanted()) {
            page_.write(compare_page(name, comparison));
        }
        files.report(arguments_.wants_json() ? compare_json(comparison)
                                             : compare_text(name, comparison, output_paint()));
        return ExitStatus::Success;
    }

private:
    RunArguments arguments_;
    std::vector<std::string> strategies_;
    std::vector<std::string> alloc_confs_;
    bool plan_ = false;
    bool latency_ = false;
    OutputArgument page_;
};

} // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

} // namespace allocsim
