#include "sim/cli/commands.hpp"
#include "sim/cli/parts/results_output.hpp"
#include "sim/cli/parts/trace_argument.hpp"
#include "sim/regress/merge.hpp"
#include "traces/formats/jsonl.hpp"
#include "traces/formats/trace_files.hpp"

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

    ExitStatus run() override {
        if (shards_.empty()) {
            throw InputError("no shard was given; name the file of each, as in allocsim merge shard-*.json -o FILE");
        }
        if (trace_ && format_for_name(*trace_) != kJsonlName) {
            throw InputError("--trace writes JSON Lines; end its name in .jsonl");
        }
        const std::deque<regress::JsonFile> shards(shards_.begin(), shards_.end());
        const bool is_sweep = regress::holds_results(shards[0]);
        if (is_sweep ? trace_.has_value() : csv_.has_value()) {
            throw InputError(is_sweep ? "--trace is for shards of fuzzing, and these are of a sweep; leave it out"
                                      : "--csv is for shards of a sweep, and these are not; leave it out");
        }
        OutputFiles files({{"-o", output_}, {"--csv", csv_}, {"--trace", trace_}}, shards_, json_);
        if (is_sweep) {
            deliver_results(regress::merge_sweeps(shards), files, json_);
            return ExitStatus::Success;
        }
        const regress::MergedFuzz merged = regress::merge_fuzzing(shards);
        const bool has_failed = !merged.failing_trace.empty();
        files.write("-o", merged.json);
        if (has_failed) {
            files.write("--trace", merged.failing_trace);
        }
        const std::string hint = trace_ ? "The first failure's FILE is " + input_name(*trace_) + ".\n"
                                        : "Save the first failure's FILE with --trace FILE.\n";
        files.report(json_ ? merged.json : merged.text + (has_failed ? hint : ""));
        return has_failed ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    std::vector<std::string> shards_;
    OptionText output_;
    OptionText csv_;
    OptionText trace_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

} // namespace allocsim
