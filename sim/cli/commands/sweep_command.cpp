#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/option_values.hpp"
#include "sim/cli/outputs/results_output.hpp"
#include "sim/studies/results/dates.hpp"
#include "sim/studies/sweep/sweep.hpp"
#include "traces/io/json/json_file.hpp"

#include <filesystem>

namespace allocsim {
namespace {

class SweepCommand final : public Command {
public:
    Usage usage() override {
        return {"sweep",
                "Run a suite of traces, strategies and capacities, for check",
                {{"SUITE", "", "A JSON file that lists them, as below", &suite_},
                 {"-o,--output", "FILE", "Write the results as JSON, for check and dashboard", &output_},
                 {"--csv", "FILE", "Write the results for a spreadsheet", &csv_},
                 {"--label", "TEXT", "What the results are of, such as a commit", &label_},
                 {"--date", "DATE", "Their place in a history, such as 2026-03-01T14:30:00Z", &date_},
                 {"--shard", "K/N", "Run only the Kth of N parts, for merge", &shard_},
                 {"-j,--jobs", "N", "Most threads, and traces in memory (default: one for each core)", &jobs_},
                 json_option(json_)},
                R"help(A suite:
  {"traces": ["recordings/*.pickle"], "strategies": ["caching", "tlsf"],
   "capacities": ["24GiB", "80GB"], "tolerances": {"peak_footprint": "1%"}}
All but the traces are optional; without strategies, each trace runs as replay runs it.
Paths start from the suite's folder.

Examples:
  allocsim sweep suite.json -o results.json
  allocsim sweep suite.json -o history/new.json --label "$(git log -1 --format='%h %cI')"
  allocsim sweep suite.json --shard 2/8 -o shard-2.json

Exits 0 whatever the rows say; allocsim check judges them.)help"};
    }

    ExitStatus run(CommandFiles& files) override {
        const std::optional<Shard> shard = parse_option("--shard", shard_, Shard::parse);
        parse_option("--date", date_, parse_date);
        const std::size_t jobs = jobs_from(jobs_);
        const JsonFile file(suite_);
        const SweepRequest request{read_suite(file, enter_suite_folder()), label_.value_or(""), date_.value_or(""),
                                   shard, jobs};
        for (const SuiteTrace& trace : request.suite.traces) {
            files.protect(trace.path);
        }
        for (const SuiteStrategy& strategy : request.suite.strategies) {
            files.protect_strategy(strategy.name);
        }
        deliver_results(study(request, console_listener()), output_, csv_, files, json_);
        return ExitStatus::Success;
    }

private:
    /// From there, the paths of traces and plugins, and so the rows' errors, are the same in every checkout. A suite
    /// from a pipe has the current folder. Returns the suite's name from there.
    [[nodiscard]] std::string enter_suite_folder() const {
        const std::filesystem::path path = suite_;
        std::error_code missing;
        if (path.has_parent_path() && path != "/dev/stdin" && std::filesystem::is_regular_file(path, missing)) {
            std::filesystem::current_path(path.parent_path());
        }
        return path.filename().string();
    }

    std::string suite_;
    OutputArgument output_;
    OutputArgument csv_;
    OptionText label_;
    OptionText date_;
    OptionText shard_;
    OptionText jobs_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_sweep_command() { return std::make_unique<SweepCommand>(); }

} // namespace allocsim
