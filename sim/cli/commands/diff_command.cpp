#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/option_values.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/render/diff.hpp"
#include "strategies/plugin/loader.hpp"

namespace allocsim {
namespace {

class DiffCommand final : public Command {
public:
    Usage usage() override {
        std::vector<Option> options = old_.options("OLD");
        options.insert(
            options.begin() + 1,
            {{"NEW", "", "The later recording, in any format", &new_path_},
             {"-s,--strategy", "SPEC", "Compare the peaks of this strategy's footprint, and its waste too", &strategy_},
             {"--capacity", "SIZE", "With -s: device memory (default: each trace's, else 16TiB)", &capacity_},
             {"--markdown", "FILE", "Write a summary, as for a GitHub step", &markdown_}});
        options.push_back(json_option(json_));
        return {"diff", "Say what grew at the peak between two recordings, by allocation site", options,
                R"(Examples:
  allocsim diff main.pickle branch.pickle
  allocsim diff main.pickle branch.pickle -s caching --capacity 24GiB

A site is known again though its line has moved or its checkout is in another folder. Exits 0 whatever it finds.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const std::optional<StrategyChoice> strategy = parse_option("--strategy", strategy_, choose_strategy);
        const std::optional<Bytes> capacity = parse_option("--capacity", capacity_, parse_device_size);
        if (capacity && !strategy) {
            throw InputError("--capacity needs -s, the strategy that it limits");
        }
        if (old_.source().path == "-" && new_path_ == "-") {
            throw InputError("only one recording can come from standard input; give a file for the other");
        }
        const diff::DiffRequest request{old_.source(), old_.source_at(new_path_),
                                        strategy ? std::optional{diff::Conditions{*strategy, capacity}} : std::nullopt};
        const diff::PeakDiff result = study(request, console_listener());
        markdown_.write(diff_markdown(result, request.before.name(), request.after.name()));
        files.report(json_ ? diff_json(result)
                           : diff_text(result, request.before.name(), request.after.name(), output_paint()));
        return ExitStatus::Success;
    }

private:
    TraceArgument old_;
    std::string new_path_;
    OptionText strategy_;
    OptionText capacity_;
    OutputArgument markdown_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_diff_command() { return std::make_unique<DiffCommand>(); }

} // namespace allocsim
