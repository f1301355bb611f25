#include "sim/cli/commands/registry.hpp"
#include "sim/cli/outputs/results_output.hpp"
#include "sim/render/fuzz.hpp"
#include "sim/studies/merge/merge_sweeps.hpp"
#include "traces/formats/jsonl/jsonl.hpp"

namespace allocsim {
namespace {

class MergeCommand final : public Command {
public:
    Usage usage() override {
        return {"merge",
                "Join the shards of a sweep or of fuzzing",
                {{"SHARD", "", "The file of every shard, in any order", &shards_},
                 {"-o,--output", "FILE", "Write the JSON that the run would have given without --shard", &output_},
                 {"--csv", "FILE", "Of a sweep: write the results for a spreadsheet", &csv_},
                 {"--trace", "FILE", "Of fuzzing: write the smallest failing trace, as JSON Lines", &trace_},
                 json_option(json_)},
                R"(Examples:
  allocsim sweep suite.json --shard 1/2 -o shard-1.json
  allocsim sweep suite.json --shard 2/2 -o shard-2.json
  allocsim merge shard-*.json -o results.json

  allocsim fuzz --runs 1M --shard 1/2 --json > fuzz-1.json
  allocsim fuzz --runs 1M --shard 2/2 --json > fuzz-2.json
  allocsim merge fuzz-*.json --trace failure.jsonl

Exits as the unsharded run would, or 2 if a shard is missing, repeated or of another run.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (shards_.empty()) {
            throw InputError("no shard was given; name the file of each, as in allocsim merge shard-*.json -o FILE");
        }
        if (trace_.is_wanted() && format_for_name(trace_.path()).name != kJsonlName) {
            throw InputError("--trace writes JSON Lines; end its name in .jsonl");
        }
        const std::deque<JsonFile> shards(shards_.begin(), shards_.end());
        const bool is_sweep = holds_results(shards[0]);
        if (is_sweep ? trace_.is_wanted() : csv_.is_wanted()) {
            throw InputError(is_sweep ? "--trace is for shards of fuzzing, and these are of a sweep; leave it out"
                                      : "--csv is for shards of a sweep, and these are not; leave it out");
        }
        if (is_sweep) {
            deliver_results(merge_sweeps(shards), output_, csv_, files, json_);
            return ExitStatus::Success;
        }
        const StoredFuzzing merged = merge_fuzzing(shards);
        const bool has_failed = !merged.failing_trace.empty();
        const std::string json = merged_fuzz_json(merged);
        output_.write(json);
        if (has_failed) {
            trace_.write(merged.failing_trace);
        }
        files.report(json_ ? json : merged_fuzz_text(merged, trace_.is_wanted() ? input_name(trace_.path()) : ""));
        return has_failed ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    std::vector<std::string> shards_;
    OutputArgument output_;
    OutputArgument csv_;
    OutputArgument trace_{OutputArgument::Content::Trace};
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

} // namespace allocsim
