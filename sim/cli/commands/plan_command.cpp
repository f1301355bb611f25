#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/option_values.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/render/plan.hpp"
#include "sim/render/text/phrases.hpp"
#include "traces/base/parameters.hpp"
#include "traces/base/quantities.hpp"
#include "traces/formats/intervals/intervals.hpp"
#include "traces/formats/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

class PlanCommand final : public Command {
public:
    Usage usage() override {
        std::vector<std::string_view> techniques;
        techniques.reserve(planning::kTechniqueSwitches.size());
        for (const auto& technique : planning::kTechniqueSwitches) {
            techniques.push_back(technique.name);
        }
        std::vector<Option> options = trace_.options();
        options.insert(
            options.begin() + 1,
            {{"-o,--output", "FILE", "Write the plan as interval CSV with offsets; - is standard output", &output_},
             {"--capacity", "SIZE", "Any layout within this will do (default: find the lowest)", &capacity_},
             {"--effort", "N", "Most millions of steps to take (default: 2000, or 20000 with --capacity)", &effort_},
             {"--time-limit", "DURATION", "Search this long instead, such as 30s; the result may then vary",
              &time_limit_},
             {"--ignore-offsets", "", "Plan anew what the offset column of interval CSV has fixed", &ignores_offsets_},
             {"--retire-lag", "DURATION", "Freed bytes stay busy this long, such as 2ms, where the trace does not say",
              &retire_lag_},
             {"--without", "TECHNIQUE",
              fmt::format("Switch a technique off, to measure its worth: {}; may be repeated",
                          fmt::join(techniques, ", ")),
              &without_, techniques}});
        options.insert(options.end(), {{"-j,--jobs", "N", "Most threads to use (default: one for each core)", &jobs_},
                                       json_option(json_)});
        return {"plan", "Choose every block's offset, with all lifetimes known", options, R"(Examples:
  allocsim plan traces/samples/gpt_train_varlen.jsonl.zst -o plan.csv
  allocsim plan buffers.csv --capacity 1MiB -o plan.csv
  allocsim plan snapshot.pickle --time-limit 1m --json

Exits 1, and writes no file, if the blocks cannot fit or no layout that fits was found.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        const PlanRequest request{trace_.source(), solver_options(),
                                  parse_option("--effort", effort_, parse_positive_count),
                                  ignores_offsets_ ? GivenOffsets::Ignored : GivenOffsets::Fixed,
                                  parse_option("--retire-lag", retire_lag_, parse_duration)};
        refuse_other_formats();
        const auto [prepared, plan] = study(request, console_listener());
        if (plan.fits() && output_.is_wanted()) {
            write_plan(prepared.trace(), plan, output_.stream());
        }
        files.report(json_ ? plan_json(prepared, plan)
                           : plan_text(request.source.name(), prepared, plan, output_paint()));
        if (!plan.fits() && output_.takes_standard_output()) {
            print_error(plan_verdict(prepared.trace(), plan));
        }
        if (const std::string note = upper_note(prepared.trace().header.inclusive_upper);
            !note.empty() && output_.takes_standard_output()) {
            print_error(trim(note));
        }
        return plan.fits() ? ExitStatus::Success : ExitStatus::Finding;
    }

private:
    [[nodiscard]] planning::SolverOptions solver_options() const {
        planning::SolverOptions options{.capacity = parse_option("--capacity", capacity_, parse_device_size),
                                        .time_limit =
                                            parse_option("--time-limit", time_limit_, parse_positive_duration),
                                        .jobs = jobs_from(jobs_)};
        for (const std::string& name : without_) {
            const std::size_t position = choose_named("technique", name, planning::kTechniqueSwitches);
            options.techniques.*planning::kTechniqueSwitches.at(position).is_on = false;
        }
        return options;
    }

    void refuse_other_formats() const {
        if (const Format* format = format_by_suffix(output_.path());
            format != nullptr && format->name != kIntervalsName) {
            throw InputError("-o: a plan is written as interval CSV; end the name in .csv");
        }
    }

    TraceArgument trace_;
    OutputArgument output_{OutputArgument::Content::Plan};
    OptionText capacity_;
    OptionText effort_;
    OptionText time_limit_;
    OptionText retire_lag_;
    OptionText jobs_;
    std::vector<std::string> without_;
    bool ignores_offsets_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_plan_command() { return std::make_unique<PlanCommand>(); }

} // namespace allocsim
