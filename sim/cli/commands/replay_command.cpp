#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/run_arguments.hpp"
#include "sim/cli/options/strategy_arguments.hpp"
#include "sim/render/csv/placements_csv.hpp"
#include "sim/render/csv/timeline_csv.hpp"
#include "sim/render/ranks.hpp"
#include "sim/render/replay.hpp"
#include "sim/studies/replay/replay.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

class ReplayCommand final : public Command {
public:
    Usage usage() override {
        return {
            "replay", "Run one strategy on a trace, and say where the memory went",
            arguments_.options(
                {arguments_.more_traces(),
                 {"-s,--strategy", "SPEC",
                  "The strategy (default: the allocator that the trace was made under, else tlsf)", &strategy_},
                 {"--alloc-conf", "CONF", "Run caching with this PYTORCH_CUDA_ALLOC_CONF", &alloc_conf_},
                 {"--at", "EVENT|MARK", "Also explain this moment; MARK@3 is its third time; may be repeated",
                  &moments_},
                 {"--gpu", "SIZE", "The recorded GPU's size, to tell how much of it was held outside the allocator",
                  &gpu_},
                 {"--against", "SPEC", "Also find the first request that this strategy answers otherwise", &against_},
                 {"--any-refusal", "", "With --against, take out of memory and rejected as the same answer",
                  &any_refusal_},
                 {"--latency", "", "Time the strategy's own calls on this host, and find its host memory", &latency_},
                 {"--placements", "FILE", "Write each request's result as CSV", &placements_},
                 {"--timeline", "FILE", "Write the breakdown and the categories after each event as CSV", &timeline_},
                 {"-v,--verbose", "", "Show all: each site's callers, every moment, and every rank", &is_verbose_},
                 html_option(page_)}),
            R"(Examples:
  allocsim replay snapshot.pickle
  allocsim replay snapshot.pickle --html memory.html
  allocsim replay snapshots/
  allocsim replay snapshot.pickle --alloc-conf expandable_segments:True
  allocsim replay traces/samples/resnet_train.jsonl.zst --at "step 3"
  allocsim replay profile.json.gz -s tlsf:alignment=256,slab-size=64MiB --capacity 24GiB
  allocsim replay traces/samples/two_queues.jsonl -s lds --reuse immediate
  allocsim replay traces/samples/resnet_train.jsonl.zst -s tlsf --against best-fit --latency
  allocsim replay traces/samples/resnet_train.jsonl.zst -s caching --backend cuda --touch

A PyTorch snapshot is replayed exactly. With -s, --alloc-conf, --capacity or a real --backend it is a
what-if, which starts cold and has a spread.
Of a folder or several files it gives one table, and --at, --latency, --placements and --timeline are of the worst rank.
Exits 1 if a request runs out of memory or is rejected, the verifier finds a violation, bytes are corrupted,
a plugin that claims to recover leaks, or the strategy of --against differs.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const bool wants_json = arguments_.wants_json();
        if (any_refusal_ && !against_) {
            throw InputError("--any-refusal says how two strategies are compared; add --against SPEC");
        }
        ReplayRequest request{arguments_.trace().source(),
                              arguments_.conditions(true),
                              named_strategy(strategy_, alloc_conf_),
                              moments_,
                              page_.is_wanted(),
                              latency_,
                              parse_option("--against", against_, choose_strategy),
                              any_refusal_};
        request.conditions.options.recorded_gpu = parse_option("--gpu", gpu_, parse_device_size);
        std::optional<PlacementsCsv> placements;
        std::optional<TimelineCsv> timeline;
        if (placements_.is_wanted()) {
            request.observers.emplace_back([&](const PreparedTrace& prepared) {
                return &placements.emplace(prepared.trace(), placements_.stream());
            });
        }
        if (timeline_.is_wanted()) {
            request.observers.emplace_back([&](const PreparedTrace& prepared) {
                return &timeline.emplace(prepared.trace(), prepared.program->categories, timeline_.stream());
            });
        }
        if (const std::vector<TraceSource> sources = arguments_.trace().sources(); JobFiles::are_several(sources)) {
            return replay_ranks({sources, std::move(request), wants_json ? rank_json : nullptr}, files);
        }
        const auto [prepared, report] = study(request, console_listener());
        const std::string name = request.source.name();
        if (page_.is_wanted()) {
            page_.write(replay_page(name, prepared, report));
        }
        files.report(wants_json ? replay_json(prepared, report)
                                : replay_text(name, prepared, report, output_paint(), detail()));
        return report.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    [[nodiscard]] Detail detail() const { return is_verbose_ ? Detail::All : Detail::Brief; }

    ExitStatus replay_ranks(const RanksRequest& request, CommandFiles& files) {
        const Ranks result = study(request, console_listener());
        if (page_.is_wanted()) {
            page_.write(ranks_page(result));
        }
        files.report(arguments_.wants_json() ? ranks_json(result) : ranks_text(result, output_paint(), detail()));
        if (!result.unreadable.empty()) {
            return ExitStatus::BadInput;
        }
        return result.has_finding() ? ExitStatus::Finding : ExitStatus::Success;
    }

    RunArguments arguments_;
    OptionText strategy_;
    OptionText alloc_conf_;
    OptionText gpu_;
    OptionText against_;
    std::vector<std::string> moments_;
    OutputArgument placements_;
    OutputArgument timeline_;
    OutputArgument page_;
    bool any_refusal_ = false;
    bool latency_ = false;
    bool is_verbose_ = false;
};

} // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

} // namespace allocsim
