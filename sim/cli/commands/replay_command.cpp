#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/render/csv/placements_csv.hpp"
#include "sim/render/replay.hpp"
#include "sim/studies/replay/replay.hpp"

namespace allocsim {
namespace {

class ReplayCommand final : public Command {
public:
    Usage usage() override {
        return {"replay", "Run one strategy on a trace, and say where the memory went",
                arguments_.options(
                    {{"-s,--strategy", "SPEC",
                      "The strategy (default: the allocator that the trace was made under, else tlsf)", &strategy_},
                     {"--alloc-conf", "CONF", "Run caching with this PYTORCH_CUDA_ALLOC_CONF", &alloc_conf_},
                     {"--at", "EVENT|MARK", "Also explain this moment; MARK@3 is its third time; may be repeated",
                      &moments_},
                     {"--gpu", "SIZE", "The recorded GPU's size, to tell how much of it was held outside the allocator",
                      &gpu_},
                     {"--placements", "FILE", "Write each request's result as CSV", &placements_},
                     html_option(page_)}),
                R"(Examples:
  allocsim replay snapshot.pickle
  allocsim replay snapshot.pickle --html memory.html
  allocsim replay snapshot.pickle --alloc-conf expandable_segments:True
  allocsim replay traces/samples/resnet_train.jsonl.zst --at "step 3"
  allocsim replay profile.json.gz -s tlsf:alignment=256,slab-size=64MiB --capacity 24GiB
  allocsim replay traces/samples/two_queues.jsonl -s lds --reuse immediate
  allocsim replay traces/samples/resnet_train.jsonl.zst -s caching --backend cuda --touch

A PyTorch snapshot is replayed exactly. With -s, --alloc-conf, --capacity or a real --backend it is a
what-if, which starts cold and has a spread.
Exits 1 if a request runs out of memory or is rejected, the verifier finds a violation, or bytes are corrupted.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        ReplayRequest request{arguments_.trace().source(), arguments_.conditions(true),
                              named_strategy(strategy_, alloc_conf_), moments_, page_.is_wanted()};
        request.conditions.options.recorded_gpu = parse_option("--gpu", gpu_, parse_device_size);
        if (placements_.is_wanted()) {
            request.make_observer = [&](const Trace& trace) {
                return std::make_unique<PlacementsCsv>(trace, placements_.stream());
            };
        }
        const auto [prepared, report] = study(request, console_listener());
        const std::string name = request.source.name();
        if (page_.is_wanted()) {
            page_.write(replay_page(name, prepared, report));
        }
        files.report(arguments_.wants_json() ? replay_json(prepared, report)
                                             : replay_text(name, prepared, report, output_paint()));
        return report.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    RunArguments arguments_;
    OptionText strategy_;
    OptionText alloc_conf_;
    OptionText gpu_;
    std::vector<std::string> moments_;
    OutputArgument placements_;
    OutputArgument page_;
};

} // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

} // namespace allocsim
