#include "sim/cli/commands/registry.hpp"
#include "sim/cli/process/console.hpp"
#include "sim/studies/check/check.hpp"
#include "traces/formats/trace_files.hpp"

#include <filesystem>

namespace allocsim {
namespace {

std::pair<regress::Metric, regress::Tolerance> parse_metric_tolerance(std::string_view text) {
    const std::size_t equals = text.find('=');
    const regress::Metric metric = equals == std::string_view::npos ? regress::Metric::PeakFootprint
                                                                    : regress::metric_named(text.substr(0, equals));
    return {metric, regress::Tolerance::parse(metric, text.substr(equals + 1))};
}

class CheckCommand final : public Command {
public:
    Usage usage() override {
        return {
            "check",
            "Hold the results of a sweep against a baseline",
            {{"RESULTS", "", "The file that sweep or merge wrote", &results_},
             {"--baseline", "FILE", "The accepted results (required)", &baseline_},
             {"--update", "", "Accept the new values: write them as the baseline, which may be missing", &update_},
             {"--tolerance", "[METRIC=]AMOUNT",
              "Overrides the suite's, such as 2%, 4MiB or stalls=10; may be repeated (default metric: peak_footprint)",
              &tolerances_},
             {"--junit", "FILE", "Write a test case for each row, as JUnit XML", &junit_},
             {"--markdown", "FILE", "Write a summary, as for a GitHub step", &markdown_},
             {"--benchmark", "FILE", "Write the footprints for github-action-benchmark", &benchmark_},
             json_option(json_)},
            R"(Examples:
  allocsim check results.json --baseline baseline.json --update
  allocsim check results.json --baseline baseline.json --junit memory.xml
  allocsim check results.json --baseline baseline.json --markdown - >> "$GITHUB_STEP_SUMMARY"

Exits 1 on a worse footprint, a new failure or violation, or a row that has vanished.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!baseline_) {
            throw InputError("--baseline FILE is required; with --update too, it is made if it is missing");
        }
        const regress::Results swept = regress::load_results(results_);
        if (swept.rows.empty()) {
            throw InputError(input_name(results_) + ": it has no row, so there is nothing to check; sweep again");
        }
        const regress::Results baseline = load_baseline(*baseline_);
        if (update_) {
            new_baseline_.set_path(*baseline_);
            files.add_output("--baseline", new_baseline_);
        }

        const regress::Results current = with_given_tolerances(swept);
        const regress::Check check(baseline, current, update_);
        junit_.write(regress::check_junit(check));
        markdown_.write(regress::check_markdown(check));
        benchmark_.write(regress::benchmark_json(current));
        new_baseline_.write(regress::results_json(swept));
        files.report(json_ ? regress::check_json(check) : regress::check_text(check, output_paint()));
        return check.passes() ? ExitStatus::Success : ExitStatus::Finding;
    }

private:
    [[nodiscard]] regress::Results with_given_tolerances(regress::Results results) const {
        for (const std::string& text : tolerances_) {
            if (const auto given = parse_option("--tolerance", text, parse_metric_tolerance)) {
                results.tolerances[given->first] = given->second;
            }
        }
        return results;
    }

    /// Even under `--update`, a file that is there must be results, so that no other is replaced by mistake.
    [[nodiscard]] regress::Results load_baseline(const std::string& path) const {
        if (path == "-" && update_) {
            throw InputError("--update cannot write to standard input; give --baseline a file");
        }
        std::error_code unknown;
        if (path == "-" || std::filesystem::exists(path, unknown) || unknown) {
            return regress::load_results(path);
        }
        if (!update_) {
            throw InputError(input_name(path) + ": there is no such baseline; check the path, or add --update to make "
                                                "it from these results");
        }
        return {};
    }

    std::string results_;
    OptionText baseline_;
    OutputArgument new_baseline_;
    std::vector<std::string> tolerances_;
    OutputArgument junit_;
    OutputArgument markdown_;
    OutputArgument benchmark_;
    bool update_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

} // namespace allocsim
