#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/render/tune.hpp"

namespace allocsim {
namespace {

class TuneCommand final : public Command {
public:
    Usage usage() override {
        return {"tune", "Find a strategy's best settings for one trace or several",
                arguments_.options(
                    {arguments_.more_traces(),
                     {"-s,--strategy", "SPEC",
                      "The strategy; the keys that it sets stay fixed (default: the allocator that the trace was made "
                      "under, else tlsf)",
                      &strategy_},
                     {"--alloc-conf", "CONF", "Tune caching, with these keys fixed", &alloc_conf_},
                     {"--aim",
                      "AIM",
                      "fit: the smallest GPU (default); footprint; or time (default with --capacity)",
                      &aim_,
                      {kAimNames.begin(), kAimNames.end()}},
                     {"--all-keys", "", "For caching, also try what only recent releases of PyTorch take", &all_keys_}},
                    Heaps::ModelOnly),
                R"(Examples:
  allocsim tune snapshot.pickle
  allocsim tune traces/samples/decode_kv_cache.jsonl.zst -s caching:expandable_segments=False
  allocsim tune train.pickle eval.pickle --capacity 24GiB
  allocsim tune traces/samples/resnet_train.jsonl.zst -s rmm-pool

By default the winner fits the smallest GPU, and never needs more than the present settings.
With --capacity, it serves every request there in the least driver time.
For PyTorch, JAX and TensorFlow the last line is the one to paste. Exits 0 whatever it finds.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const TuneRequest request{arguments_.trace().sources(), arguments_.conditions(true),
                                  named_strategy(strategy_, alloc_conf_), all_keys_ ? Keys::All : Keys::LongStanding,
                                  parse_option("--aim", aim_, [](std::string_view text) {
                                      return static_cast<Aim>(choose("aim", text, kAimNames));
                                  })};
        const TuneResult result = study(request, console_listener());
        files.report(arguments_.wants_json() ? tune_json(result) : tune_text(result, output_paint()));
        return result.experiments.unreadable.empty() ? ExitStatus::Success : ExitStatus::BadInput;
    }

private:
    RunArguments arguments_;
    OptionText strategy_;
    OptionText alloc_conf_;
    OptionText aim_;
    bool all_keys_ = false;
};

} // namespace

std::unique_ptr<Command> make_tune_command() { return std::make_unique<TuneCommand>(); }

} // namespace allocsim
