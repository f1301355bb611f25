#include "sim/cli/commands/registry.hpp"
#include "sim/render/check.hpp"
#include "sim/render/sweep.hpp"

namespace allocsim {
namespace {

std::pair<Metric, Tolerance> parse_metric_tolerance(std::string_view text) {
    const std::size_t equals = text.find('=');
    const Metric metric =
        equals == std::string_view::npos ? metric::kPeakFootprint : metric_named(text.substr(0, equals));
    return {metric, Tolerance::parse(metric, text.substr(equals + 1))};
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

Exits 1 on a worse footprint, a new failure or violation, or a row that has vanished, cannot run or is
not comparable.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (!baseline_) {
            throw InputError("--baseline FILE is required; with --update too, it is made if it is missing");
        }
        if (*baseline_ == "-" && update_) {
            throw InputError("--update cannot write to standard input; give --baseline a file");
        }
        CheckRequest request{.results = results_, .baseline = *baseline_, .accepts = update_};
        for (const std::string& text : tolerances_) {
            const auto [metric, tolerance] = at_place("--tolerance", [&] { return parse_metric_tolerance(text); });
            request.tolerances[metric] = tolerance;
        }
        const Check check = study(request);
        if (update_) {
            new_baseline_.set_path(request.baseline);
            files.add_output("--baseline", new_baseline_);
        }
        junit_.write(check_junit(check));
        markdown_.write(check_markdown(check));
        benchmark_.write(benchmark_json(*check.current));
        new_baseline_.write(results_json(*check.current));
        files.report(json_ ? check_json(check) : check_text(check, output_paint()));
        return check.passes() ? ExitStatus::Success : ExitStatus::Finding;
    }

private:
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
