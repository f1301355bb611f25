#include "sim/cli/commands/registry.hpp"
#include "sim/cli/options/option_values.hpp"
#include "sim/cli/outputs/trace_output.hpp"
#include "sim/render/fuzz.hpp"
#include "strategies/plugin/loader.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim {
namespace {

constexpr std::uint64_t kDefaultRuns = 20'000;

class FuzzCommand final : public Command {
public:
    Usage usage() override {
        return {"fuzz",
                "Look for a trace that breaks a strategy",
                {{"-s,--strategy", "SPEC", "A strategy; may be repeated (default: all built-in)", &strategies_},
                 {"--against", "SPEC", "Look for a trace that this strategy places differently, instead", &against_},
                 {"--any-refusal", "", "With --against, count a rejected request as one that is out of memory",
                  &any_refusal_},
                 {"--from", "FILE", "Make the short runs by changing this trace; may be repeated", &from_},
                 {"-o,--output", "FILE", "Write the smallest failing trace", &output_},
                 {"--seed", "N", "Gives the same runs on any machine (default: 1)", &seed_},
                 {"--runs", "N", "Traces for each strategy (default: 20k, if nothing else bounds it)", &runs_},
                 {"--events", "N", "Stop each strategy after about this many events, such as 100M", &events_},
                 {"--duration", "DURATION", "Stop after this long in all, such as 30s", &duration_},
                 {"--capacity", "SIZE", "Give every run this much device memory (default: vary it)", &capacity_},
                 {"--page-size", "SIZE", "Give every run this page size (default: vary it)", &page_size_},
                 {"--no-vary", "", "Do not vary the parameters that -s leaves unset", &no_vary_},
                 {"--timeout", "DURATION", "A short run that takes longer is a hang (default: 1s)", &timeout_},
                 {"--junit", "FILE", "Write the results as JUnit XML", &junit_},
                 {"--shard", "K/N", "Make only the Kth of N parts of the runs; merge joins their --json", &shard_},
                 {"-j,--jobs", "N", "Most processes to use (default: one for each core)", &jobs_},
                 json_option(json_)},
                R"(Examples:
  allocsim fuzz -s tlsf:defects=true -o hazard.jsonl
  allocsim fuzz -s plugin:path=./libmine.so --duration 60s --junit fuzz.xml
  allocsim fuzz -s plugin:path=./libport.so --against best-fit
  allocsim fuzz -s plugin:path=./libmine.so --from snapshot.pickle
  allocsim fuzz --runs 1M --shard 2/8 --json > fuzz-2.json

Exits 1 if a strategy fails.)"};
    }

    ExitStatus run(CommandFiles& files) override {
        if (any_refusal_ && !against_) {
            throw InputError("--any-refusal needs --against, the strategy to compare with");
        }
        if (against_ && strategies_.empty()) {
            throw InputError("--against needs -s, the strategy to hold against it");
        }
        FuzzRequest request{choose_strategies(strategies_),
                            parse_option("--against", against_, choose_strategy),
                            any_refusal_,
                            {},
                            campaign_options()};
        for (const std::string& path : from_) {
            request.from.push_back({path});
        }
        if (junit_.takes_standard_output() || output_.takes_standard_output()) {
            throw InputError("the report needs standard output; give -o and --junit files");
        }
        check_trace_name(output_);
        bool has_failed = false;
        request.on_result = [&](const FuzzResult& result) {
            std::string file;
            if (result.finding && !std::exchange(has_failed, true) && output_.is_wanted()) {
                write_trace_to(output_, result.finding->trace);
                file = output_.path();
                // The other strategies may take hours, and a Ctrl-C must not cost this.
                files.commit();
            }
            if (!json_) {
                print(fuzz_text(result, request.options.seed, file, output_paint()));
            }
        };
        const Fuzzing fuzzing = study(request, console_listener());
        junit_.write(fuzz_junit(fuzzing, output_.path()));
        if (json_) {
            files.report(fuzz_json(fuzzing, shard_.has_value()));
        }
        return has_failed ? ExitStatus::Finding : ExitStatus::Success;
    }

private:
    [[nodiscard]] CampaignOptions campaign_options() const {
        if (shard_ && (duration_ || events_)) {
            throw InputError("--shard divides a known number of runs; give --runs instead of --events or --duration");
        }
        const std::optional<Nanos> duration = parse_option("--duration", duration_, parse_positive_duration);
        return {.seed = parse_option("--seed", seed_, parse_count).value_or(1),
                .runs = parse_option("--runs", runs_, parse_positive_count)
                            .value_or(duration || events_ ? kMaxUint64 : kDefaultRuns),
                .events = parse_option("--events", events_, parse_positive_count).value_or(kMaxUint64),
                .duration = duration,
                .pinned = {parse_option("--capacity", capacity_, parse_device_size),
                           parse_option("--page-size", page_size_, parse_device_size), no_vary_},
                .timeout = parse_option("--timeout", timeout_, parse_positive_duration).value_or(kDefaultTimeout),
                .jobs = jobs_from(jobs_),
                .shard = parse_option("--shard", shard_, Shard::parse).value_or(Shard{})};
    }

    std::vector<std::string> strategies_;
    OptionText against_;
    bool any_refusal_ = false;
    std::vector<std::string> from_;
    OutputArgument output_{OutputArgument::Content::Trace};
    OptionText seed_;
    OptionText runs_;
    OptionText events_;
    OptionText duration_;
    OptionText capacity_;
    OptionText page_size_;
    OptionText timeout_;
    OutputArgument junit_;
    OptionText shard_;
    OptionText jobs_;
    bool no_vary_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> make_fuzz_command() { return std::make_unique<FuzzCommand>(); }

} // namespace allocsim
